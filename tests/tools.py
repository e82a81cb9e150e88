"""The real programs that tests drive. `bash .ci/tools` installs all but Chromium.

A missing one skips the test, or fails it when DIALECTIC_TEST_ALL is set.
"""

import os
import shutil
from pathlib import Path

import pytest

MODULES = Path(__file__).parent.parent / ".tools" / "node_modules"


def missing(what, remedy):
    message = f"{what} is missing: {remedy}"
    if os.environ.get("DIALECTIC_TEST_ALL"):
        pytest.fail(message, pytrace=False)
    pytest.skip(message)


def _installed(what, pattern):
    if os.name == "nt":
        pytest.skip(f"needs POSIX: {what}, as `.ci/tools` installs it")
    found = [path for path in sorted(MODULES.glob(pattern)) if path.is_file()]
    return found[0] if found else missing(what, "run `bash .ci/tools`")


def claude():
    return _installed("Claude Code", "@anthropic-ai/claude-code-*/claude")


def codex():
    """A script that looks for `node` on PATH, as npm installs it. So is `gemini()`."""
    return _installed("Codex", ".bin/codex")


def gemini():
    return _installed("Gemini CLI", ".bin/gemini")


def node():
    """Node 22. Run the three scripts below with it: `[node(), mcpb(), ...]`."""
    return _installed("Node 22", ".bin/node")


def mcpb():
    return _installed("mcpb", ".bin/mcpb")


def conformance():
    return _installed("The MCP conformance suite", ".bin/conformance")


def inspector():
    return _installed("The MCP inspector", ".bin/mcp-inspector")


def mcp_server(name):
    """The command of a reference server: "everything" or "filesystem"."""
    return [str(node()), str(_installed(f"The {name} server", f".bin/mcp-server-{name}"))]


def chromium():
    names = ("chromium", "chromium-browser", "google-chrome")
    found = next(filter(None, map(shutil.which, names)), None)
    return Path(found) if found else missing("Chromium", "install it and put it on PATH")


def claude_environment(home):
    """All the environment that Claude Code gets: a scratch home, and no traffic of its own."""
    return {
        "PATH": os.environ["PATH"],
        "HOME": str(home),
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        # Otherwise a conversation starts while the server is still "pending", on a busy machine above all.
        "MCP_CONNECTION_NONBLOCKING": "false",
        "MCP_CONNECT_TIMEOUT_MS": "60000",
    }
