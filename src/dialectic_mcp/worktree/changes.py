"""Freezing all that a working tree has since it parted from a revision.

Git names the files that may differ. Each is then read once and compared with the base, so the digests and
the diff are of the same bytes. No link is followed.
"""

import hashlib
import os
import re
import stat
from dataclasses import replace
from pathlib import Path

from dialectic_mcp.machine.live_files import is_live, open_to_read
from dialectic_mcp.rules.clipping import clipped, printable
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.gate.model import PROJECT_FILE
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.masking import MASK, mask_path
from dialectic_mcp.rules.review import frozen
from dialectic_mcp.rules.review.frozen import FileRead, Frozen
from dialectic_mcp.rules.review.limits import LONGEST_GUIDANCE
from dialectic_mcp.rules.review.subjects.work import FileChange, Withheld
from dialectic_mcp.rules.shell.places import normal, within
from dialectic_mcp.rules.toml_text import tables_in
from dialectic_mcp.worktree import git
from dialectic_mcp.worktree.surroundings import real, top_of

# Seconds for all that git is asked. A client waits about a minute for a tool.
PATIENCE = 30.0
_LINK, _REPOSITORY = "120000", "160000"
_FILE_MODES = ("100644", "100755")
_PATHS_AT_ONCE = 200
_LFS_POINTER = re.compile(rb"version https://git-lfs\S+\noid sha256:([0-9a-f]{64})\nsize \d+\n")


@immutable
class FileSide:
    """A file at the base or in the working tree. With no digest, there is none."""

    digest: str | None = None
    mode: str | None = None
    content: bytes = b""
    withheld: Withheld | None = None


def freeze(folder: str | None, revision: str) -> Frozen:
    """Freeze the changes of the project that a folder lies in, or refuse with the cause."""
    # A folder's name is stored masked, and this process may know it whole.
    if folder and MASK in folder and folder == mask_path(str(Path.cwd())):
        folder = str(Path.cwd())
    root = top_of(real(folder or ""))
    if not root or root in (real(str(Path.home())), normal(Path(root).anchor)):
        raise Refusal(
            "invalid_argument",
            "there is no project here: changes need a working tree of git. Send the text to review as document.",
        )
    try:
        with git.deadline(PATIENCE):
            base, read = _read(git.Git(), root, revision)
            guidance = _guidance(git.Git(), root, base)
    except git.Unanswered as error:
        raise Refusal(
            "busy", f"the changes could not be read: {error}. Try again, or send a diff as document."
        ) from None
    except OSError as error:
        name = printable(str(error.filename))
        raise Refusal(
            "storage", f"{name} cannot be read ({error.strerror}). Mend that, or have git ignore it."
        ) from None
    return replace(frozen.of_changes(root, base, read), guidance=guidance)


def _read(asker: git.Git, root: str, revision: str) -> tuple[str | None, list[FileRead]]:
    """Return the base commit, and each file that differs from it."""
    head = commit_of(asker, root, "HEAD")
    base = _base(asker, root, revision, head)
    present = committed(asker, root, base, head) | uncommitted(asker, root)
    if len(present) > frozen.MOST_FILES:
        raise frozen.too_large(f"{len(present):,} files have changed, of at most {frozen.MOST_FILES:,}")
    paths = sorted(present)
    at_base = at_commit(asker, root, base, paths) if base else {}
    read, size = [], 0
    for path in paths:
        old = at_base.get(path, FileSide())
        new = on_disk(asker, root, path, old) if present[path] else FileSide()
        if (old.digest, old.mode) == (new.digest, new.mode) and not _has_own_work(asker, root, path, new):
            continue
        name = name_of(path)
        change = FileChange(
            name, old.digest, new.digest, old.mode, new.mode, None, new.withheld or old.withheld
        )
        read.append(FileRead(change, old.content, new.content))
        if not (change.withheld or frozen.why_withheld(read[-1])):
            size += len(old.content) + len(new.content)
        if size > frozen.LONGEST_TEXTS:
            raise frozen.too_large(f"the changed files have more than {frozen.LONGEST_TEXTS:,} characters")
    return base, read


def _has_own_work(asker: git.Git, root: str, path: str, side: FileSide) -> bool:
    """Say whether this is a submodule with work that is not committed, which a review has to name as unseen."""
    folder = Path(root, path)
    return side.mode == _REPOSITORY and (folder / ".git").exists() and bool(asker.status(str(folder)))


def _guidance(asker: git.Git, root: str, base: str | None) -> str:
    """Read the project's guidance for reviewers at the base, so that a change cannot brief its own reviewer."""
    file = at_commit(asker, root, base, [PROJECT_FILE]).get(PROJECT_FILE) if base else None
    try:
        guidance = tables_in(file.content.decode("utf-8-sig"))["review"]["guidance"] if file else ""
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""
    return frozen.masked(guidance[:LONGEST_GUIDANCE]) if isinstance(guidance, str) else ""


def commit_of(asker: git.Git, root: str, revision: str) -> str | None:
    """Return the commit that a revision names, if git knows one."""
    named = asker.attempt(
        root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}"
    )
    return named.strip() if named and named.strip().isalnum() else None


def _base(asker: git.Git, root: str, revision: str, head: str | None) -> str | None:
    """Return the commit at which the working tree parted from a revision. With no commit yet, all is new."""
    if revision == "HEAD":
        return head
    if revision == frozen.NO_COMMIT:
        return None
    shown = repr(clipped(revision, 80))
    commit = commit_of(asker, root, revision) if revision.isprintable() else None
    if commit is None:
        raise Refusal(
            "invalid_argument",
            f"changes names one revision, and git knows no {shown}. "
            'Send "HEAD" for what is not committed, or the branch or commit that the work began from.',
        )
    if commit == head:
        return head
    parted = asker.attempt(root, "merge-base", commit, head) if head else None
    if not parted:
        raise Refusal("invalid_argument", f"{shown} shares no history with this working tree. Name another.")
    return parted.strip()


def committed(asker: git.Git, root: str, base: str | None, tip: str | None) -> dict[str, bool]:
    """Name each path that differs between two commits, and say whether the later has a file there."""
    if tip is None or tip == base:
        return {}
    if base is None:
        listed = asker.ask(root, "ls-tree", "-r", "-z", "--name-only", tip)
        return dict.fromkeys(filter(None, listed.split("\0")), True)
    fields = asker.ask(root, "diff-tree", "-r", "-z", "--no-renames", "--name-status", base, tip).split("\0")
    return {path: letter != "D" for letter, path in zip(fields[::2], fields[1::2], strict=False)}


def uncommitted(asker: git.Git, root: str) -> dict[str, bool]:
    """Name each path that may differ from HEAD, and say whether the working tree has a file there."""
    # Untracked files come last, so one that was only taken out of the index counts as there.
    entries = asker.status(root, "--untracked-files=all")
    found = {path.rstrip("/"): "D" not in letters or "U" in letters for letters, path in entries}
    # Our own database changes with every step of a review, and is no part of the work.
    found = {path: is_there for path, is_there in found.items() if not is_live(Path(root, path))}
    return found | _submodules(asker, root)


def _submodules(asker: git.Git, root: str) -> dict[str, bool]:
    """Name each submodule that is checked out, since the status leaves them out."""
    if not Path(root, ".gitmodules").exists():
        return {}
    listed = asker.attempt(root, "config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$") or ""
    paths = (entry.partition("\n")[2] for entry in listed.split("\0") if entry)
    inside = (path for path in paths if within(real(str(Path(root, path))), root))
    return {path: True for path in inside if Path(root, path, ".git").exists()}


def at_commit(asker: git.Git, root: str, commit: str, paths: list[str]) -> dict[str, FileSide]:
    """Read these files as a commit has them."""
    entries = {}
    for start in range(0, len(paths), _PATHS_AT_ONCE):
        some = paths[start : start + _PATHS_AT_ONCE]
        listed = asker.ask(root, "--literal-pathspecs", "ls-tree", "-z", "-l", commit, "--", *some)
        for entry in filter(None, listed.split("\0")):
            details, _, path = entry.partition("\t")
            entries[path] = details.split()
    found = {
        path: FileSide(_digest(name.encode()), mode, b"", "repository")
        for path, (mode, kind, name, _) in entries.items()
        if kind == "commit"
    }
    blobs = {path: entry for path, entry in entries.items() if entry[1] == "blob"}
    for path, content in zip(blobs, asker.blobs(root, [entry[2] for entry in blobs.values()]), strict=True):
        found[path] = _side(content, blobs[path][0])
    return found


def on_disk(asker: git.Git, root: str, path: str, old: FileSide) -> FileSide:
    """Read what the working tree has at a path, as git would store it in place of `old`."""
    file = Path(root, path)
    if not file.is_symlink() and (file / ".git").exists():
        commit = commit_of(asker, str(file), "HEAD") or ""
        return FileSide(_digest(commit.encode()), _REPOSITORY, withheld="repository")
    if old.mode == _REPOSITORY and file.is_dir() and not any(file.iterdir()):
        # A submodule that is not checked out is as the last commit has it.
        return at_commit(asker, root, "HEAD", [path]).get(path, FileSide())
    new = _read_file(file)
    if new.mode not in _FILE_MODES:
        return new
    if b"\r\n" in new.content and b"\r\n" not in old.content and _converts(asker, root, path, new.content):
        new = _side(new.content.replace(b"\r\n", b"\n"), new.mode)
    if asker.flag(root, "core.filemode") is False:
        return replace(new, mode=old.mode if old.mode in _FILE_MODES else _FILE_MODES[0])
    return new


def _converts(asker: git.Git, root: str, path: str, content: bytes) -> bool:
    """Say whether git takes the carriage returns off this file's lines as it stores it."""
    if b"\0" in content:
        return False
    if asker.flag(root, "core.autocrlf"):
        return True
    text, eol = asker.ask(root, "check-attr", "-z", "text", "eol", "--", path).split("\0")[2::3]
    return text in ("set", "auto") or (text == "unspecified" and eol in ("lf", "crlf"))


def name_of(path: str) -> str:
    """Spell a path as a review has it, which is as text even if its bytes are none."""
    return os.fsencode(path).decode(errors="replace")


def _read_file(file: Path) -> FileSide:
    """Read what the working tree has at a path."""
    try:
        status = file.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return FileSide()
    if stat.S_ISLNK(status.st_mode):
        return _side(os.fsencode(file.readlink()), _LINK)
    if not stat.S_ISREG(status.st_mode):
        return FileSide()
    mode = "100755" if status.st_mode & stat.S_IXUSR else "100644"
    with open_to_read(file) as opened:
        if status.st_size > frozen.LARGEST_FILE:
            return FileSide(hashlib.file_digest(opened, "sha256").hexdigest(), mode, withheld="large")
        return _side(opened.read(), mode)


def _side(content: bytes, mode: str) -> FileSide:
    # Git LFS stores a file as a pointer that has the digest of its bytes.
    if pointer := _LFS_POINTER.fullmatch(content):
        return FileSide(pointer[1].decode(), mode, withheld="large")
    if len(content) > frozen.LARGEST_FILE:
        return FileSide(_digest(content), mode, withheld="large")
    return FileSide(_digest(content), mode, content)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
