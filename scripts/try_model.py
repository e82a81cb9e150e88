"""Have a real model review a stuck agent, through a real server on a scratch database.

With no arguments, this sets up llama.cpp and SmolLM2-135M-Instruct in .tools/. That model is too small to judge
well: the run shows the protocol and the schema. The status is 0 if the model's answers fit the schema.
"""

import argparse
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

import anyio
import tomlkit
from mcp import Client, StdioServerParameters

SCRIPTS = Path(__file__).resolve().parent
TOOLS = SCRIPTS.parent / ".tools"
REPOSITORY = "HuggingFaceTB/SmolLM2-135M-Instruct"
SMALL_MODEL = REPOSITORY.split("/")[1]
# So small a model rambles on without end, unless its chat template shows it a short answer to another case.
TEMPLATE = """\
{% for message in messages %}{% if message.role == 'user' %}<|im_start|>user
The author ran out of disk space twice. Give your concerns and your verdict on the thesis.<|im_end|>
<|im_start|>assistant
{"analysis": "The build failed twice.", "concerns": [], "addresses": [], "conditions": [], \
"reasoning": "The cause fits the record.", "verdict": "agree"}<|im_end|>
{% endif %}<|im_start|>{{ message.role }}
{{ message.content }}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}"""


def llama_server():
    own = TOOLS / "llama" / "bin" / "llama-server"
    if found := shutil.which(own) or shutil.which(own.name):
        return found
    if not shutil.which("micromamba"):
        sys.exit("Put llama-server or micromamba on PATH, or give the URL and model of a running server.")
    create = ["micromamba", "create", "-y", "-p", TOOLS / "llama", "-c", "conda-forge", "llama.cpp=*=cpu*"]
    subprocess.run(create, check=True)
    return own


def weights():
    file, python = TOOLS / f"{SMALL_MODEL}.gguf", TOOLS / "convert" / "bin" / "python"
    if not file.exists():
        subprocess.run([sys.executable, "-m", "venv", TOOLS / "convert"], check=True)
        subprocess.run(
            [python, "-m", "pip", "install", "-q", "gguf", "safetensors", "huggingface_hub"], check=True
        )
        cache = {"HF_HOME": str(TOOLS / "hf")}
        subprocess.run([python, SCRIPTS / "to_gguf.py", REPOSITORY, file], env=cache | os.environ, check=True)
    return file


@contextmanager
def small_model():
    """The base URL of a llama.cpp server of our own."""
    command = [
        llama_server(),
        "-m",
        weights(),
        "--alias",
        SMALL_MODEL,
        "--threads",
        "1",
        "--ctx-size",
        "8192",
    ]
    command += ["--temp", "0", "--predict", "600", "--jinja", "--chat-template", TEMPLATE]
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    log, url = TOOLS / "llama.log", f"http://127.0.0.1:{port}"
    command += ["--host", "127.0.0.1", "--port", str(port)]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            while not is_ready(url):
                if server.poll() is not None:
                    sys.exit(f"llama-server stopped. See {log}.")
                time.sleep(0.2)
            yield f"{url}/v1"
        finally:
            server.kill()


def is_ready(url):
    with suppress(OSError), urllib.request.urlopen(f"{url}/health", timeout=5):
        return True
    return False


async def review(reviewer, folder):
    """Get stuck, state a thesis, and return the review once the model has had its turn."""
    config = folder / "config.toml"
    config.write_text(tomlkit.dumps({"reviewer": reviewer}), encoding="utf-8")
    serve = [
        "-m",
        "dialectic_mcp",
        "serve",
        "--db",
        f"{folder}/try.db",
        "--config",
        str(config),
        "--agent",
        "trial",
    ]
    async with Client(
        StdioServerParameters(command=sys.executable, args=serve, env=dict(os.environ))
    ) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            if result.is_error:
                raise RuntimeError(result.content[0].text)
            return result.structured_content

        reply = {"verdict": None}
        while reply["verdict"] != "pause":
            reply = await call(
                "check_in", summary="make migrate: lock timeout", outcome="failure", exit_code=1
            )
        await call(
            "submit_thesis",
            reasoning="I retried the same migration without looking. I will end the stale session first.",
            root_cause="A stale session holds the lock on the orders table",
            proposed_conditions=reply["suggested_conditions"],
        )
        while (session := await call("get_session", wait_seconds=50))["whose_move"] == "reviewer":
            print("Waiting for the model.", flush=True)
        return session


def conclude(session):
    for entry in session["transcript"]:
        print(f"\n{entry['move']} by {entry.get('agent', 'the server')}")
        for key in ("reasoning", "concerns", "agrees", "conditions", "end", "note"):
            if key in entry:
                print(f"  {key}: {entry[key]!r}")
    failure = next(
        (each["note"] for each in session["transcript"] if each["move"] == "reviewer_failed"), None
    )
    if failure is None:
        print("\nThe model's answer fit the schema, and was played.")
    elif failure.startswith("refused_answer"):
        print("\nBoth of the model's answers fit the schema. The rules refused them, and the seat passed on.")
    else:
        sys.exit(f"\nThe model gave no usable answer. {failure}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "url", nargs="?", help="base URL of a running server, such as http://127.0.0.1:11434/v1"
    )
    parser.add_argument("model", nargs="?", help="the model's name on that server")
    parser.add_argument("--api-key-env", metavar="NAME", help="the variable that holds its API key")
    given = parser.parse_args()
    if given.url and not given.model:
        parser.error("give the model's name after the URL")
    key = {"api_key_env": given.api_key_env} if given.api_key_env else {}
    with (
        nullcontext(given.url) if given.url else small_model() as url,
        tempfile.TemporaryDirectory() as folder,
    ):
        reviewer = {"base_url": url, "model": given.model or SMALL_MODEL, "timeout": 900, **key}
        session = anyio.run(review, reviewer, Path(folder))
    conclude(session)


if __name__ == "__main__":
    main()
