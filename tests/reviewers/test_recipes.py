"""The manual's examples, as written."""

import json
import re
import threading
import tomllib
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from dialectic_mcp.settings import ConfigFile
from tests import tools
from tests.hosts.scripted_claude import _turn
from tests.reviewers.models import by_model, let_model_move, stuck_author

MANUAL = (Path(__file__).parents[2] / "docs" / "model-reviewer.md").read_text(encoding="utf-8")
RECIPES = [tomllib.loads(block) for block in re.findall(r"```toml\n(.*?)```", MANUAL, re.DOTALL)]
(ANSWER,) = re.findall(r"```json\n(.*?)```", MANUAL, re.DOTALL)


def test_the_recipes_are_valid_settings():
    assert [ConfigFile.model_validate(each).reviewer.configured for each in RECIPES] == [True] * 3


@pytest.fixture
def messages_api():
    """Gives the manual's answer to whatever Claude Code asks."""

    class Model(BaseHTTPRequestHandler):
        def do_POST(self):
            server.requests.append(json.loads(self.rfile.read(int(self.headers["content-length"]))))
            self.send_response(200)
            self.send_header("content-type", "text/event-stream")
            self.end_headers()
            for event in _turn(1, None):
                data = json.dumps(event).replace('"Done."', json.dumps(ANSWER))
                self.wfile.write(f"event: {event['type']}\ndata: {data}\n\n".encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Model) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_claude_code_reviews_and_starts_no_hook_or_server(
    world_with, messages_api, scratch_home, monkeypatch
):
    started = scratch_home / "started"
    hook = [{"hooks": [{"type": "command", "command": f"touch {started}"}]}]
    (scratch_home / ".claude").mkdir()
    (scratch_home / ".claude" / "settings.json").write_text(json.dumps({"hooks": {"SessionStart": hook}}))
    servers = {"dialectic": {"command": "touch", "args": [str(started)]}}
    (scratch_home / ".claude.json").write_text(json.dumps({"mcpServers": servers}))
    environment = tools.claude_environment(scratch_home) | {
        "ANTHROPIC_BASE_URL": f"http://127.0.0.1:{messages_api.server_port}",
        "ANTHROPIC_API_KEY": "unused",
        # As in a server that Claude Code itself has started.
        "CLAUDECODE": "1",
    }
    monkeypatch.chdir(scratch_home)
    recipe = RECIPES[-1]["reviewer"]
    isolated = ["env", "-i", *(f"{name}={value}" for name, value in environment.items()), str(tools.claude())]
    author = stuck_author(world := world_with(recipe, command=[*isolated, *recipe["command"][1:]]))
    let_model_move(world)

    assert by_model(author.get_session()) == ["antithesis", "synthesis"]
    assert "BEGIN DATA" in str(messages_api.requests)
    assert not any(request.get("tools") for request in messages_api.requests)
    assert not started.exists()
