"""The official conformance suite over HTTP, and the inspector's strict check over stdio."""

import http.client
import json
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from dialectic_mcp.server.tools import TOOLS
from tests import tools
from tests.clients import DIALECTIC

# Each scenario, with the oldest and the newest revision that the suite has it for.
SCENARIOS = {
    "server-initialize": ("2025-06-18", "2025-11-25"),
    "ping": ("2025-06-18", "2025-11-25"),
    "tools-list": ("2025-06-18", "2026-07-28"),
    "resources-list": ("2025-06-18", "2026-07-28"),
    "prompts-list": ("2025-06-18", "2026-07-28"),
    "completion-complete": ("2025-06-18", "2026-07-28"),
    "dns-rebinding-protection": ("2025-11-25", "2026-07-28"),
    "server-sse-multiple-streams": ("2025-11-25", "2026-07-28"),
    "caching": ("2026-07-28",),
    "http-header-validation": ("2026-07-28",),
    "sep-2164-resource-not-found": ("2026-07-28",),
}


@pytest.fixture(scope="module")
def url(server, issue):
    """The suite cannot send a token, so a proxy adds one and passes all else on as it came."""
    token = issue("conformance")

    class Proxy(BaseHTTPRequestHandler):
        def forward(self):
            upstream = http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)
            upstream.putrequest(self.command, self.path, skip_host=True, skip_accept_encoding=True)
            for name, value in [*self.headers.items(), ("Authorization", f"Bearer {token}")]:
                upstream.putheader(name, value)
            upstream.endheaders(self.body())
            response = upstream.getresponse()
            self.send_response_only(response.status)
            for name, value in response.getheaders():
                if name.lower() != "connection":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(response.read())
            upstream.close()

        def body(self):
            if "Transfer-Encoding" not in self.headers:
                return self.rfile.read(int(self.headers.get("Content-Length", 0)))
            framed, size = b"", None
            while size != 0:
                line = self.rfile.readline()
                size = int(line, 16)
                framed += line + self.rfile.read(size + 2)
            return framed

        do_GET = do_POST = do_DELETE = forward

    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{proxy.server_port}/mcp"
        proxy.shutdown()


def node(*arguments, cwd):
    done = subprocess.run([tools.node(), *arguments], capture_output=True, text=True, timeout=120, cwd=cwd)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("scenario", "revision"), [(name, each) for name, revisions in SCENARIOS.items() for each in revisions]
)
def test_scenario(url, scenario, revision, tmp_path):
    options = ["--url", url, "--scenario", scenario, "--spec-version", revision]
    printed = node(tools.conformance(), "server", *options, cwd=tmp_path)
    if (scenario, revision) == ("server-sse-multiple-streams", "2025-11-25"):
        # On this revision it tries only servers that keep sessions, and notes that this one keeps none.
        assert "Server provides session ID" in printed
        assert "0 failed, 1 warnings" in printed
    else:
        assert re.search(r"Passed: ([1-9]\d*)/\1, 0 failed, 0 warnings", printed), printed


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_the_inspector_finds_no_fault_in_the_tools(era, tmp_path):
    config = tmp_path / "servers.json"
    entry = {"command": DIALECTIC[0], "args": [*DIALECTIC[1:], "serve", "--db", str(tmp_path / "test.db")]}
    config.write_text(json.dumps({"mcpServers": {"dialectic": entry}}))
    options = ["--config", config, "--server", "dialectic", "--method", "tools/list", "--protocol-era", era]
    printed = node(tools.inspector(), "--cli", *options, "--strict", cwd=tmp_path)
    assert [tool["name"] for tool in json.loads(printed)["tools"]] == list(TOOLS)
