"""A conversation whose events go through the hook, and the user's `dialectic undo`."""

import json
import os
import subprocess
import time
from pathlib import Path

from typer.testing import CliRunner

from dialectic_mcp.cli.app import app
from dialectic_mcp.hook.local import LocalService
from dialectic_mcp.hook.options import read_options
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.undo.copies import Copies
from tests.world import fresh

WORK = "an afternoon of work\n"
IDENTITY = {f"GIT_{who}_{what}": "dev" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")}


class Session:
    def __init__(self, scratch, folder, name="s1"):
        self.folder, self.name, self.db, self.config = (
            folder,
            name,
            scratch / "test.db",
            scratch / "config.toml",
        )
        self.config.touch()
        self.flags = ["--db", str(self.db), "--config", str(self.config)]
        self._service = LocalService()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._service.close()

    def send(self, name, **fields):
        event = {"hook_event_name": name, "session_id": self.name, "cwd": str(self.folder), **fields}
        options = read_options(self.flags, os.environ)
        output = self._service.answer(
            options, fresh("attempt"), json.dumps(event).encode(), time.time() + 600
        )
        return json.loads(output or "{}")

    def request(self):
        return self.send("UserPromptSubmit", prompt="Tidy up.").get("systemMessage")

    def tries(self, command=None, tool="Bash", **given):
        """Return "pass" or "deny". `said` is then the reason."""
        given = given or {"command": command}
        self.call = {"tool_name": tool, "tool_input": given, "tool_use_id": fresh("toolu").replace(" ", "")}
        answer = self.send("PreToolUse", **self.call).get("hookSpecificOutput", {})
        self.said = answer.get("permissionDecisionReason", "")
        return answer.get("permissionDecision", "pass")

    def finishes(self):
        self.send("PostToolUse", **self.call, tool_response={"stdout": ""})

    def runs(self, line, *, seen_as="./tidy"):
        """Really run a line of the test's own, while the hook sees only a script that it cannot read."""
        assert self.tries(seen_as) == "pass"
        shell(self.folder, line)
        self.finishes()

    def ends(self):
        """End the turn, and return the notice for the user."""
        return self.send("Stop", last_assistant_message="Done.").get("systemMessage")


def shell(folder, line, check=True):
    done = subprocess.run(
        ["sh", "-ec", line],
        cwd=folder,
        env=os.environ | IDENTITY,
        check=check,
        capture_output=True,
        text=True,
    )
    return done.stdout


def undo(*words, answer=None):
    """Run `dialectic undo`, and return what it prints. A refusal is raised."""
    done = CliRunner().invoke(app, ["undo", *map(str, words)], input=answer)
    if isinstance(done.exception, Refusal):
        raise done.exception
    assert done.exit_code == 0, (done.output, done.exception)
    return done.stdout


def listed():
    return json.loads(undo("--json"))


def follow(notice):
    """Run the command with which a notice ends."""
    return undo(notice.rpartition(" undo ")[2], "--yes")


def stored_bytes():
    return sum(each.stat().st_size for each in Copies.of_user().data_folder.rglob("*") if each.is_file())


def snapshot(folder, *, with_git=False):
    """Map the path of each file and link to its mode and its bytes."""
    found = {}
    for top, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if with_git or name != ".git"]
        for path in (Path(top, name) for name in (*folders, *names)):
            if path.is_symlink() or path.is_file():
                content = os.fsencode(path.readlink()) if path.is_symlink() else path.read_bytes()
                found[path.relative_to(folder).as_posix()] = (path.lstat().st_mode, content)
    return found
