"""The real Claude Code with a scripted model."""

import shlex
import subprocess

from tests import tools
from tests.clients import dialectic
from tests.gate.repositories import write
from tests.hosts.scripted_claude import converse
from tests.undo.working import WORK


def test_a_script_wipes_the_notes_and_the_command_in_the_notice_brings_them_back(repo, scratch_home):
    tools.claude()
    environment = tools.claude_environment(scratch_home)
    assert dialectic("install", "claude-code", env=environment).returncode == 0
    write(repo, "notes/ideas.md", WORK)
    write(repo, "Makefile", "tidy:\n\trm -r notes\n")

    messages = converse([("Bash", {"command": "make tidy"})], environment, repo)
    assert not (repo / "notes").exists()
    (notice,) = [each["content"] for each in messages if "notes/ideas.md" in str(each.get("content"))]
    subprocess.run([*shlex.split(notice.rpartition("run: ")[2]), "--yes"], env=environment, check=True)
    assert (repo / "notes/ideas.md").read_text() == WORK
