"""Scratch repositories, and what the gate says of a line in one."""

import shutil
import subprocess

from dialectic_mcp.rules.gate.model import OwnFiles
from dialectic_mcp.worktree.weighing import weigh
from tests.tools import missing


def git(folder, *arguments):
    if not shutil.which("git"):
        missing("git", "install it and put it on PATH")
    identity = ["-c", "user.name=Dev", "-c", "user.email=dev@example.test"]
    subprocess.run(["git", "-C", folder, *identity, *arguments], check=True, capture_output=True)


def write(folder, name, text="new"):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text(text)


def make(folder):
    write(folder, "src/cart.py", "old")
    write(folder, "docs/guide.md", "old")
    write(folder, ".gitignore", ".env\ndata/\nnode_modules/\n*.pyc\n")
    git(folder, "init", "-b", "main")
    git(folder, "add", ".")
    git(folder, "commit", "-m", "Start")
    return folder


def held(line, folder):
    return weigh(line, str(folder), OwnFiles(), (), home=str(folder.parent))


def lost(line, folder):
    weighed = held(line, folder)
    return weighed and list(weighed.lost)
