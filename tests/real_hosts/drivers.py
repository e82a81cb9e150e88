"""Running the real Codex, Gemini CLI and Copilot CLI in a scratch home, against a scripted model."""

import itertools
import json
import os
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from dialectic_mcp.machine import launcher
from tests import tools
from tests.reviewers import scripted_apis

_IDS = itertools.count(1)


def copilot():
    """DIALECTIC_TEST_COPILOT names a copy outside .tools."""
    path = Path(os.environ.get("DIALECTIC_TEST_COPILOT") or tools.MODULES / ".bin" / "copilot")
    return path if path.exists() else tools.missing("Copilot CLI", "run `bash .ci/tools --hosts`")


def responses(reply):
    """Codex wants an id of its own for each call, and a server's tool in a namespace."""
    events = scripted_apis.openai(reply)
    if not isinstance(reply, str):
        item = events[0]["item"]
        item["call_id"] = f"call_{next(_IDS)}"
        namespace, _, item["name"] = reply[0].rpartition("/")
        item |= {"namespace": namespace} if namespace else {}
    return events


def chat(reply):
    delta, ending = {"content": reply}, "stop"
    if not isinstance(reply, str):
        function = {"name": reply[0], "arguments": json.dumps(reply[1])}
        call = {"index": 0, "id": f"call_{next(_IDS)}", "type": "function", "function": function}
        delta, ending = {"tool_calls": [call]}, "tool_calls"
    choice = {"index": 0, "finish_reason": ending, "delta": {"role": "assistant", **delta}}
    return [{"id": "c", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [choice]}]


class _Model(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        server.requests.append(request)
        try:
            reply = server.script.send(server.driver.news(request) if len(server.requests) > 1 else None)
        except StopIteration:
            reply = "That is all."
        except Exception as error:
            server.errors.append(error)
            reply = "That is all."
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        for event in server.driver.api(reply):
            self.wfile.write(f"data: {json.dumps(event)}\n\n".encode())
        self.wfile.write(server.driver.last_line)

    def log_message(self, *_):
        pass


class Driver:
    """A host with its own home and project."""

    last_line = b""

    def __init__(self, folder):
        self.home, self.project = folder / "home", folder / "project"
        self.project.mkdir(parents=True)
        (self.home / f".{self.name}").mkdir(parents=True)
        path = f"{tools.node().parent}{os.pathsep}{os.environ['PATH']}"
        # Codex keeps such a variable from a server, unless its entry asks for it.
        self.variables = {"HOME": str(self.home), "PATH": path, "XDG_DATA_HOME": str(folder / "data")}
        subprocess.run(["git", "init", "-q"], cwd=self.project, env=self.variables, check=True)

    def call(self, *argv, **variables):
        return subprocess.run(
            [str(word) for word in argv],
            cwd=self.project,
            env=self.variables | variables,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )

    def dialectic(self, *arguments, **variables):
        return self.call(*launcher.command(), *arguments, **variables)

    def install(self, *flags, **variables):
        done = self.dialectic("install", self.name, *flags, **variables)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def play(self, script):
        """Run one conversation. `script` yields each reply, and is sent what the model has heard since."""
        with self._serving(script) as server:
            done = self.start(f"http://127.0.0.1:{server.server_port}")
        self.requests = server.requests
        if server.errors:
            raise server.errors[0]
        assert next(script, None) is None, f"the host ended early: {done.stdout}\n{done.stderr}"
        return done

    @contextmanager
    def _serving(self, script):
        with ThreadingHTTPServer(("127.0.0.1", 0), _Model) as server:
            server.driver, server.script, server.requests, server.errors = self, script, [], []
            threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
            try:
                yield server
            finally:
                server.shutdown()


def _texts(value):
    if isinstance(value, dict | list):
        return "\n".join(map(_texts, value.values() if isinstance(value, dict) else value))
    return str(value)


def _after_the_last(items, is_the_models):
    return _texts(list(itertools.takewhile(lambda each: not is_the_models(each), reversed(items))))


class Codex(Driver):
    name = "codex"
    api = staticmethod(responses)

    def __init__(self, folder):
        super().__init__(folder)
        self.config = self.home / ".codex" / "config.toml"
        self.config.write_text(
            'model = "gpt-5.5"\nmodel_provider = "scripted"\ncheck_for_update_on_startup = false\n'
            "analytics.enabled = false\nfeedback.enabled = false\n"
            "features = {plugins = false, apps = false, daemon_auto_start = false, daemon_updates = false}\n"
            '[model_providers.scripted]\nname = "scripted"\nwire_api = "responses"\n'
            'base_url = "http://127.0.0.1:1/v1"\n'
        )

    def install(self, *flags, **variables):
        said = super().install(*flags, **variables)
        self.trust()
        return said

    def trust(self):
        """Write what Codex does when its user trusts the hooks."""
        code = "from dialectic_mcp.hosts.codex.trust import *; print(json.dumps(listed_hooks()))"
        for hook in json.loads(self.call(sys.executable, "-c", code).stdout):
            with self.config.open("a") as file:
                file.write(f'\n[hooks.state."{hook["key"]}"]\ntrusted_hash = "{hook["currentHash"]}"\n')

    def start(self, url):
        address = f'model_providers.scripted.base_url="{url}/v1"'
        patience = "mcp_servers.dialectic.startup_timeout_sec=120"
        return self.call(
            tools.codex(), "exec", "-c", address, "-c", patience, "-s", "danger-full-access", "Go."
        )

    def news(self, request):
        return _after_the_last(
            request["input"], lambda each: each["type"].endswith("_call") or each.get("role") == "assistant"
        )

    def shell(self, command, folder=None):
        return "exec_command", {"cmd": command, **({"workdir": str(folder)} if folder else {})}

    def edit(self, path, old, new):
        return "apply_patch", f"*** Begin Patch\n*** Update File: {path}\n@@\n-{old}\n+{new}\n*** End Patch\n"

    def tool(self, name, /, **arguments):
        return f"mcp__dialectic/{name}", arguments


class Gemini(Driver):
    name = "gemini"
    api = staticmethod(scripted_apis.google)

    def __init__(self, folder):
        super().__init__(folder)
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "tools": {"useRipgrep": False},
        }
        (self.home / ".gemini" / "settings.json").write_text(json.dumps(settings, indent=2))
        trusted = {str(self.project): "TRUST_FOLDER"}
        (self.home / ".gemini" / "trustedFolders.json").write_text(json.dumps(trusted))

    def start(self, url):
        argv = (tools.gemini(), "-m", "gemini-2.5-flash", "--yolo", "-p", "Go.")
        return self.call(*argv, GEMINI_API_KEY="none", GOOGLE_GEMINI_BASE_URL=url)

    def news(self, request):
        return _after_the_last(request["contents"], lambda each: each["role"] == "model")

    def shell(self, command, folder=None):
        return "run_shell_command", {"command": command, **({"dir_path": str(folder)} if folder else {})}

    def edit(self, path, old, new):
        return "replace", {
            "file_path": str(path),
            "old_string": old,
            "new_string": new,
            "instruction": "Mend",
        }

    def tool(self, name, /, **arguments):
        return f"mcp_dialectic_{name}", arguments


class Copilot(Driver):
    name = "copilot"
    api = staticmethod(chat)
    last_line = b"data: [DONE]\n\n"

    def __init__(self, folder):
        super().__init__(folder)
        (self.home / ".copilot" / "config.json").write_text(
            json.dumps({"trustedFolders": [str(self.project)]})
        )
        self.model = "scripted"

    def start(self, url):
        return self.call(
            *(copilot(), "-p", "Go.", "--allow-all-tools", "--allow-all-paths"),
            COPILOT_OFFLINE="true",
            COPILOT_AUTO_UPDATE="false",
            COPILOT_MODEL=self.model,
            COPILOT_PROVIDER_BASE_URL=f"{url}/v1",
        )

    def news(self, request):
        return _after_the_last(request["messages"], lambda each: each["role"] == "assistant")

    def shell(self, command, folder=None):
        return "bash", {
            "command": f"cd {folder} && {command}" if folder else command,
            "description": "Run it",
        }

    def edit(self, path, old, new):
        return "edit", {"path": str(self.project / path), "old_str": old, "new_str": new}

    def tool(self, name, /, **arguments):
        return f"dialectic-{name}", arguments
