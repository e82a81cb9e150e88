"""A copy of a frozen tree, for a reviewer that may read one folder.

It is made of the base commit and the frozen texts, and never of the working tree. So it has nothing that git
ignores, and stays as it was frozen whatever the author does meanwhile. Every file in it is masked.
"""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate
from pathlib import Path
from typing import Literal, TypeVar

from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.review import frozen, quotes
from dialectic_mcp.rules.review.frozen import Frozen
from dialectic_mcp.rules.review.moves import Antithesis, Synthesis
from dialectic_mcp.worktree import git

MoveT = TypeVar("MoveT", bound=Antithesis | Synthesis)

PATIENCE = 180.0
# Masking takes about a second for each megabyte, so a larger project is copied only as far as this many bytes.
LARGEST_COPY = 20 * 2**20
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


@immutable
class TreeCopy:
    """Where the copy is, and what it has beside the changed files: all others, the nearest ones, or none."""

    folder: Path
    others: Literal["all", "nearest", "none"]


@immutable
class _Blob:
    path: str
    name: str
    size: int


def write(work: Frozen, folder: Path) -> TreeCopy:
    """Fill an empty folder with the project as it was frozen, or with as much as this machine has of it."""
    for each in work.files:
        if each.digest and each.mode != "120000" and each.path in work.texts and not _is_left_out(each.path):
            _put(folder, each.path, work.texts[each.path].new)
    if work.base is None:
        return TreeCopy(folder, "all")
    with suppress(git.Unanswered), git.deadline(PATIENCE):
        blobs = _unchanged(work)
        nearest = _nearest(work, blobs)
        for path, text in _texts(work, nearest):
            _put(folder, path, text)
        return TreeCopy(folder, "all" if len(nearest) == len(blobs) else "nearest")
    return TreeCopy(folder, "none")


def with_unchanged_texts(move: MoveT, work: Frozen) -> MoveT:
    """Give each defect of a move that lies outside the changed files the text of its file, as a copy has it."""
    paths = [quotes.plain_path(work, each.path) for each in move.defects]
    texts = {}
    if not all(quotes.path_in(work, path) for path in paths):
        with suppress(git.Unanswered), git.deadline():
            texts = dict(_texts(work, [each for each in _unchanged(work) if each.path in paths]))
    read = (
        replace(each, unchanged_text=texts.get(path, ""))
        for each, path in zip(move.defects, paths, strict=True)
    )
    return replace(move, defects=tuple(read))


def _unchanged(work: Frozen) -> list[_Blob]:
    """List the files of the base that the work leaves as they are, and that a reviewer may have."""
    # The folder that another machine names is not ours to read, even if one of that name is here.
    if work.sent or not (work.root and work.base):
        raise git.Unanswered("the base is not on this machine")
    asker = git.Git()
    ignored = asker.ask(work.root, "ls-files", "-z", "--cached", "--ignored", "--exclude-standard").split(
        "\0"
    )
    skipped = {*ignored, *(each.path for each in work.files), *(each.renamed_from for each in work.files)}
    blobs = []
    for entry in filter(None, asker.ask(work.root, "ls-tree", "-r", "-z", "-l", work.base).split("\0")):
        details, _, path = entry.partition("\t")
        mode, _, name, size = details.split()
        # Links and submodules have other modes, and an object that a partial clone lacks has no size.
        is_file = mode.startswith("100") and size.isdigit()
        if is_file and int(size) <= frozen.LARGEST_FILE and path not in skipped and not _is_left_out(path):
            blobs.append(_Blob(path, name, int(size)))
    return blobs


def _nearest(work: Frozen, blobs: list[_Blob]) -> list[_Blob]:
    """Choose the files that fit: those of the changed kinds first, and of these the closest to a change."""
    kinds = {posixpath.splitext(each.path)[1] for each in work.files}
    folders = {folder for each in work.files for folder in _folders_of(each.path)}

    def distance(blob: _Blob) -> tuple[bool, int, int]:
        shared = len(folders.intersection(_folders_of(blob.path)))
        return posixpath.splitext(blob.path)[1] not in kinds, -shared, blob.size

    ranked = sorted(blobs, key=distance)
    return ranked[: bisect_right(list(accumulate(each.size for each in ranked)), LARGEST_COPY)]


def _folders_of(path: str) -> Iterator[str]:
    return accumulate(path.split("/")[:-1], posixpath.join)


def _texts(work: Frozen, blobs: list[_Blob]) -> Iterator[tuple[str, str]]:
    """Yield the path and masked text of each of these files that is not binary."""
    asker = git.Git()
    for start in range(0, len(blobs), _FILES_AT_ONCE):
        some = blobs[start : start + _FILES_AT_ONCE]
        for blob, content in zip(
            some, asker.blobs(work.root or "", [each.name for each in some]), strict=True
        ):
            if b"\0" not in content and not _PRIVATE_KEY.search(content):
                yield blob.path, frozen.masked(content.decode(errors="replace"))


def _put(folder: Path, path: str, text: str) -> None:
    """Write one file, unless its path leads out of the folder."""
    file = folder / path
    if ".." in file.parts or not file.is_relative_to(folder):
        return
    # Where names ignore case, a file and a folder of one project may have the same.
    with suppress(FileExistsError, IsADirectoryError, NotADirectoryError):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode(errors="replace"))


def _is_left_out(path: str) -> bool:
    names = re.split(r"[/\\]", path.lower())
    is_hook = path.startswith(".github/hooks/")
    return is_hook or frozen.is_secret(path) or any(map(_LEFT_OUT.fullmatch, names))
