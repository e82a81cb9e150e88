"""A copy of a frozen tree, for a reviewer that may read one folder.

It is made of the base commit and the frozen texts, and never of the working tree. So it has nothing that git
ignores, and stays as it was frozen whatever the author does meanwhile.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from dialectic_mcp.rules.review import frozen
from dialectic_mcp.rules.review.frozen import Frozen
from dialectic_mcp.worktree import git

# Beyond these seconds or bytes, a project is not copied.
PATIENCE = 180.0
LARGEST_TREE = 500 * 2**20
_FILES_AT_ONCE = 500

# Files and folders from which an agent's host takes instructions, hooks, servers or settings.
_STEERING = """
    claude.md claude.local.md agents.md agents.override.md gemini.md copilot-instructions.md *.instructions.md
    .claude .claude.json .codex .agents .gemini .geminiignore .cursor .cursorrules .windsurfrules .clinerules
    .mcp.json .git .githooks .husky
""".split()
_CREDENTIALS = ".envrc .npmrc .pypirc .git-credentials .ssh .aws".split()
_LEFT_OUT = re.compile("|".join(re.escape(each).replace(r"\*", ".*") for each in _STEERING + _CREDENTIALS))
_PRIVATE_KEY = re.compile(rb"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\n)+[\w+/:, -]{20}")


@dataclass(frozen=True)
class TreeCopy:
    """Where the copy is. Unless it is `whole`, it has only the changed files."""

    folder: Path
    whole: bool


def write(work: Frozen, folder: Path) -> TreeCopy:
    """Fill an empty folder with the project as it was frozen, or with as much as this machine has of it."""
    whole = work.base is None
    # The folder that another machine names is not ours to read, even if one of that name is here.
    if work.root and work.base and not work.sent:
        with suppress(git.Unanswered), git.deadline(PATIENCE):
            for path, content in _unchanged(work, work.root, work.base):
                _put(folder, path, content)
            whole = True
    for each in work.files:
        if each.digest and each.mode != "120000" and each.path in work.texts:
            _put(folder, each.path, work.texts[each.path].new.encode(errors="replace"))
    return TreeCopy(folder, whole)


def _unchanged(work: Frozen, root: str, base: str) -> Iterator[tuple[str, bytes]]:
    """Yield the path and content of each text file of the base that the work leaves as it is."""
    asker = git.Git()
    ignored = asker.ask(root, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard").split("\0")
    skipped = {*ignored, *(each.path for each in work.files), *(each.renamed_from for each in work.files)}
    blobs, total = [], 0
    for entry in filter(None, asker.ask(root, "ls-tree", "-r", "-z", "-l", base).split("\0")):
        details, _, path = entry.partition("\t")
        mode, _, name, size = details.split()
        # Links and submodules have other modes, and an object that a partial clone lacks has no size.
        is_file = mode.startswith("100") and size.isdigit()
        if is_file and int(size) <= frozen.LARGEST_FILE and path not in skipped:
            blobs.append((path, name))
            total += int(size)
    if total > LARGEST_TREE:
        raise git.Unanswered("the project is too large to copy")
    for start in range(0, len(blobs), _FILES_AT_ONCE):
        paths, names = zip(*blobs[start : start + _FILES_AT_ONCE], strict=True)
        for path, content in zip(paths, asker.blobs(root, list(names)), strict=True):
            if b"\0" not in content and not _PRIVATE_KEY.search(content):
                yield path, content


def _put(folder: Path, path: str, content: bytes) -> None:
    """Write one file, unless a reviewer may not have it."""
    file = folder / path
    if ".." in file.parts or not file.is_relative_to(folder) or _is_left_out(path):
        return
    # Where names ignore case, a file and a folder of one project may have the same.
    with suppress(FileExistsError, IsADirectoryError, NotADirectoryError):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)


def _is_left_out(path: str) -> bool:
    names = re.split(r"[/\\]", path.lower())
    is_hook = path.startswith(".github/hooks/")
    return is_hook or frozen.is_secret(path) or any(map(_LEFT_OUT.fullmatch, names))
