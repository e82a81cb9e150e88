"""The nginx example of docs/fleet.md, with only its addresses and files replaced."""

import re
import shutil
import socket
import ssl
import subprocess
from contextlib import contextmanager
from pathlib import Path

import httpx2
import pytest

from dialectic_mcp.service.agents import tokens
from tests import tools
from tests.http.replicas import bearer, http_session, replica, request, until
from tests.world import World

PAGE = Path(__file__).parents[2] / "docs" / "fleet.md"
NAME = "dialectic.example.com"


def program(name):
    return shutil.which(name) or tools.missing(name, "install it and put it on PATH")


@contextmanager
def nginx(folder, upstream):
    """Yields its port. The second replica of the example is down: its port is held, and nothing listens."""
    make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
    subject = ["-subj", f"/CN={NAME}", "-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([program("openssl"), *make.split(), *subject], cwd=folder, check=True, capture_output=True)
    with socket.socket() as down:
        down.bind(("127.0.0.1", 0))
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        changes = {
            ":8765": f":{upstream}",
            ":8766": f":{down.getsockname()[1]}",
            "listen 443": f"listen 127.0.0.1:{port}",
            "/etc/ssl/dialectic": str(folder),
        }
        example = re.search(r"```nginx\n(.*?)```", PAGE.read_text(encoding="utf-8"), re.DOTALL)[1]
        for old, new in changes.items():
            assert old in example
            example = example.replace(old, new)
        kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
        files = " ".join(f"{kind}_temp_path {folder / kind};" for kind in kinds)
        (folder / "nginx.conf").write_text(
            "daemon off; master_process off; pid pid; error_log stderr; events {}\n"
            f"http {{ access_log off; {files}\n{example}}}"
        )
        with subprocess.Popen(
            [program("nginx"), "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        ) as process:
            try:
                until(lambda: (folder / "pid").exists() or process.poll() is not None)
                yield port
            finally:
                process.kill()


@pytest.mark.anyio
async def test_the_documented_proxy(tmp_path):
    program("nginx")
    db, folder = tmp_path / "fleet.db", tmp_path / "nginx"
    folder.mkdir()
    with World(db).service as service:
        token = service.write(tokens.add, "builder")
    with replica(db, "--public-name", NAME) as server, nginx(folder, server.port) as port:
        url, trust = f"https://127.0.0.1:{port}/mcp", ssl.create_default_context(cafile=folder / "cert.pem")
        async with http_session(url, token, headers={"Host": NAME}, verify=trust) as session:
            reply = await session.check_in(summary="A long log", action='"' * 2**20, result="\x1b" * 2**20)
            assert (reply["check_ins"], (await session.identity())["agent"]) == (1, "builder")
        with httpx2.Client(verify=trust, trust_env=False) as http:
            assert http.post(url, json=request(), headers={"Host": NAME}).status_code == 401
            assert (
                http.post(url, json=request(), headers=bearer(token) | {"Host": "other.test"}).status_code
                == 421
            )
