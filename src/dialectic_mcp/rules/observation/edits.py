"""What a call did to the project's code and to its tests."""

import posixpath
import re
from itertools import pairwise

from dialectic_mcp.rules.digests import digest, short_digest
from dialectic_mcp.rules.observation import tampering
from dialectic_mcp.rules.observation.calls import Replacement
from dialectic_mcp.rules.observation.model import Change, Meddling
from dialectic_mcp.rules.observation.shell_line import ShellLine
from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell import places, roles
from dialectic_mcp.rules.shell.paths import Changed

# In place of a hash: every test of a file or folder, or every file.
EVERY = "*"

_SUBSTITUTION = regex(r"s([/|#])(.+?)\1(.*?)\1g?")
_DELETION = regex(r"/(.+?)/(?:,\S+)?d")
_INSERTION = regex(r"(?:/(.+?)/|\d+) ?([ia])[\\ ]\n?(.+)", re.DOTALL)
_TEMPORARY = ("/tmp", "/var/tmp", "/var/folders", "/private/tmp", "/private/var/folders")
_WINDOWS_TEMPORARY = regex(r"(?i)[A-Z]:/(?:Users/[^/]+/AppData/Local|Windows)/Temp(?:/|$)")
_MOST_FILES = 10
# Characters. Longer texts are not searched for tests.
_LONGEST = 300_000


def change(path: str, texts: Replacement) -> Change:
    """Hash an edit, so that a later one can be seen to undo it."""
    before = None if texts.before is None else digest(f"<{texts.before}>")
    return Change(digest(path), before, digest(f"<{texts.after}>"))


def is_temporary(path: str, folder: str) -> bool:
    """Say whether a path is in a temporary folder. A project that itself lies in one is not."""
    path, folder = (places.normal(each) if each[1:2] == ":" else each for each in (path, folder))
    temporary = any(places.within(path, each) for each in _TEMPORARY) or _WINDOWS_TEMPORARY.match(path)
    return bool(temporary) and not places.within(path, folder)


def is_code(path: str, folder: str) -> bool:
    """Say whether changing this file could change the result of the project's checks."""
    return tampering.is_code(path) and not is_temporary(path, folder)


def writes_code(line: ShellLine, changed: tuple[Changed, ...], folder: str) -> bool:
    """Say whether a line writes new code. What git puts back, or a formatter tidies, is none."""
    if not any(role == "edit" and each.program != "git" for each, role in line.parts) and line.lead != "run":
        return False
    if any(each.program == "git" or "fmt" in each.program or "format" in each.argv for each in line.running):
        return False
    files = (each.path for each in changed if each.how == "write" and posixpath.splitext(each.path)[1])
    return any(is_code(path, folder) for path in files)


def meddling(path: str, texts: Replacement) -> tuple[Meddling, ...]:
    """Say what an edit did to tests. Rust keeps them beside the code."""
    has_tests = tampering.is_test_file(path) or path.endswith(".rs")
    if not has_tests or len(texts.before or "") + len(texts.after) > _LONGEST:
        return ()
    found = tampering.tampering(texts.before or "", texts.after)
    names = ((*found.skipped, *found.removed), found.changed, found.restored)
    if texts.before is None:
        # Without the old text, only the tests that are there now are known.
        names = ((), (), found.restored)
    if not any(names):
        return ()
    silenced, changed, restored = (tuple(name and short_digest(name) for name in each) for each in names)
    return (Meddling(_file(path), silenced, changed, restored),)


def deletions(line: ShellLine, changed: tuple[Changed, ...], folder: str) -> tuple[Meddling, ...]:
    """List the test files, and the folders of tests, that a line deletes or moves away, or puts back."""
    kept = [each for each in changed if not is_temporary(each.path, folder)]
    renamed = {
        old for old, new in pairwise(changed) if _is_renamed(old, new) and not is_temporary(new.path, folder)
    }
    gone = [each for each in kept if each.how == "delete" and each not in renamed]
    moved_to = {
        _file(each.path) for each in kept if each.how == "write" and tampering.is_test_file(each.path)
    }
    found = [_file(each.path) for each in gone if _holds_tests(each)]
    deleted = [Meddling(file, deleted=True) for file in found[:_MOST_FILES] if file not in moved_to]
    # A formatter, too, writes all that lies in a folder.
    replaces = any(each.program in ("git", "mv", "cp", "rsync") for each, _ in line.parts)
    put_back = _put_back(changed, folder)[:_MOST_FILES] if replaces else []
    return (*_of_the_whole_tree(line), *put_back, *deleted)


def substitution(line: ShellLine, folder: str) -> tuple[str, Replacement] | None:
    """Read a line's one `sed -i` that replaces, deletes or inserts text as the edit that it is."""
    editors = [each for each, role in line.parts if role == "edit" and each.program in ("sed", "perl")]
    if len(editors) != 1:
        return None
    argv = editors[0].argv
    for word in argv:
        if found := _SUBSTITUTION.fullmatch(word[:1000]):
            texts = Replacement(_plain(found[2]), _plain(found[3].replace("&", found[2])))
        elif found := _DELETION.fullmatch(word[:1000]):
            texts = Replacement(_plain(found[1]), "")
        elif found := _INSERTION.fullmatch(word[:1000]):
            at, new = _plain(found[1] or ""), _plain(found[3])
            texts = Replacement(at, f"{new}\n{at}" if found[2] == "i" else f"{at}\n{new}")
        else:
            continue
        return posixpath.normpath(posixpath.join(folder, argv[-1])), texts
    return None


def _of_the_whole_tree(line: ShellLine) -> list[Meddling]:
    """List, in order, where a line takes back all uncommitted edits, and where it brings stashed ones back."""
    found = []
    for each, _ in line.parts:
        name, words = roles.name_of(each), set(each.argv[1:])
        if name == "git:stash" and words & {"pop", "apply"}:
            found.append(Meddling(EVERY, silenced=(EVERY,)))
        elif (
            (name == "git:stash" and not words & {"list", "show", "drop", "clear", "create", "--"})
            or (name == "git:reset" and "--hard" in words)
            or (name in ("git:checkout", "git:restore") and "." in words and "--staged" not in words)
        ):
            found.append(Meddling(EVERY, restored=(EVERY,)))
    return found


def _put_back(changed: tuple[Changed, ...], folder: str) -> list[Meddling]:
    """List the tests that a line replaces whole, as `git restore` or a move does."""
    found = []
    for each in changed:
        if each.how != "write" or not each.tree or is_temporary(each.path, folder):
            continue
        if _holds_tests(each) or each.path.endswith(".rs"):
            found.append(Meddling(_file(each.path), restored=(EVERY,)))
    return found


def _is_renamed(old: Changed, new: Changed) -> bool:
    """Say whether two changes in a row are a move to another name under which tests are still found."""
    is_move = (old.how, new.how) == ("delete", "write") and old.tree and new.tree
    return is_move and tampering.is_test_name(posixpath.basename(new.path))


def _holds_tests(changed: Changed) -> bool:
    return tampering.is_test_file(changed.path) or (changed.tree and _is_folder_of_tests(changed.path))


def _is_folder_of_tests(path: str) -> bool:
    name = posixpath.basename(path)
    return "." not in name and not name.startswith("__py") and tampering.is_test_file(f"{path}/x.py")


def _plain(pattern: str) -> str:
    return pattern.replace("\\n", "\n").replace("\\", "").removeprefix("^")


def _file(path: str) -> str:
    return short_digest(posixpath.basename(path.replace("\\", "/")))
