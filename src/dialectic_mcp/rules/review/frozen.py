"""Work as its reviewer reads it: the masked texts of one version, and their differences."""

import posixpath
from collections.abc import Sequence
from dataclasses import field, replace
from fnmatch import fnmatchcase
from hashlib import sha256
from typing import Any

from pydantic import TypeAdapter, ValidationError

from dialectic_mcp.rules.clipping import printable
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.masking import mask
from dialectic_mcp.rules.own_tokens import without_tokens
from dialectic_mcp.rules.review import diffs
from dialectic_mcp.rules.review.limits import LONGEST_DOCUMENT
from dialectic_mcp.rules.review.subjects.work import FileChange, Withheld

MOST_FILES = 1_000
# A file of more bytes, or whose own diff has more characters, is named but not shown.
LARGEST_FILE = 2**20
LONGEST_FILE_DIFF = 200_000
# Changes are refused whose diff, or whose files before and after, have more characters.
LONGEST_DIFF = 400_000
LONGEST_TEXTS = 6_000_000

# The path under which a document stands among the texts.
DOCUMENT = "document"
# As a revision: the time before the first commit. No name of git's has a space.
NO_COMMIT = "no commit"

_SECRET = ".env .env.* *.env .netrc .pgpass *.pem *.key *.p12 *.pfx id_rsa id_dsa id_ecdsa id_ed25519 *.tfstate".split()
_SAMPLE = (".example", ".sample", ".template", ".dist")
_GENERATED = (
    "*.lock *-lock.json *-lock.yaml npm-shrinkwrap.json go.sum *.min.js *.min.css *.js.map *.css.map".split()
)
# A deleted and an added file are compared for a rename only while there are at most this many such pairs.
_MOST_PAIRS = 2_500
_SMALLER = (
    "Commit part of the work and review each part against its own base, or have git ignore what is no work."
)


@immutable
class Versions:
    """One file's masked text at the base and now. It is empty where there is no file."""

    old: str = ""
    new: str = ""


@immutable
class Frozen:
    """One version of a document, or of the changes in a working tree."""

    version: str
    # By path. A file that is withheld has none.
    texts: dict[str, Versions]
    # For changes: the whole diff, the files, and where they are from.
    diff: str = ""
    files: tuple[FileChange, ...] = ()
    root: str | None = None
    base: str | None = None
    # What the project's file, as it is at the base, tells reviewers.
    guidance: str = ""
    # It was frozen on another machine.
    sent: bool = False
    # After the first round: what changed since the last, as a diff, and as each file's text then and now.
    since_diff: str | None = None
    since: dict[str, Versions] = field(default_factory=dict)

    @property
    def document(self) -> str | None:
        """The text, if it is a document."""
        return self.texts[DOCUMENT].new if self.root is None else None


@immutable
class FileRead:
    """A changed file as it was read. A content is empty where there is no file, or none was read."""

    change: FileChange
    old: bytes = b""
    new: bytes = b""


def of_document(text: str, *, keep_lines: bool = False) -> Frozen:
    """Freeze a document. The kind of line ends, and space around the whole, make no other version.

    With `keep_lines`, blank lines at its start stay, so that each line has the number that it has in its file.
    """
    if len(text) > LONGEST_DOCUMENT:
        raise Refusal("too_large", f"a document has at most {LONGEST_DOCUMENT:,} characters. Send less.")
    text = "\n".join(diffs.lines_of(text.rstrip() if keep_lines else text.strip()))
    return Frozen(_version(text), {DOCUMENT: Versions(new=masked(text))})


def of_changes(root: str, base: str | None, read: Sequence[FileRead]) -> Frozen:
    """Freeze the changed files of a working tree, or refuse them as too large."""
    version = _version(ascii([each.change for each in read]))
    files, texts, parts = [], {}, {}
    for each in _with_renames(read):
        change = replace(each.change, withheld=each.change.withheld or why_withheld(each))
        hunks = []
        if not change.withheld:
            shown = Versions(*(masked(side.decode(errors="replace")) for side in (each.old, each.new)))
            hunks = _hunks(shown)
            if sum(map(len, hunks)) > LONGEST_FILE_DIFF:
                change = replace(change, withheld="large")
            else:
                texts[change.path] = shown
        files.append(change)
        parts[change.path] = _file_diff(change, hunks)
    diff = "".join(parts.values())
    if len(diff) > LONGEST_DIFF:
        largest = ", ".join(printable(path) for path in sorted(parts, key=lambda path: -len(parts[path]))[:3])
        raise too_large(
            f"the diff has {len(diff):,} characters, of at most {LONGEST_DIFF:,}; most are in {largest}"
        )
    return Frozen(version, texts, diff, tuple(files), root, base)


def as_sent(fields: dict[str, Any]) -> Frozen:
    """Read the changes that were frozen on the author's machine, or refuse what no working tree would give."""
    unfit = Refusal(
        "invalid_argument",
        "the changes that were sent cannot be read. Upgrade dialectic-mcp on both machines.",
    )
    try:
        sent = TypeAdapter(Frozen).validate_python(fields)
    except ValidationError:
        raise unfit from None
    paths = {path for each in sent.files for path in (each.path, each.renamed_from) if path}
    outside = any(path.startswith("/") or ".." in path.split("/") for path in paths)
    too_much = len(sent.diff) > LONGEST_DIFF or len(sent.files) > MOST_FILES
    if sent.root is None or outside or too_much or not paths.issuperset(sent.texts):
        raise unfit
    return replace(sent, sent=True, since_diff=None, since={})


def too_large(cause: str) -> Refusal:
    """Build the refusal of changes that no reviewer could read."""
    return Refusal("too_large", f"{cause}. {_SMALLER}")


def why_withheld(file: FileRead) -> Withheld | None:
    """Say why a file's text is not for a reviewer, if it is not.

    Only the base's own header marks a file as generated, so that an author cannot hide code by adding one.
    """
    if is_secret(file.change.path):
        return "secret"
    if b"\0" in file.old or b"\0" in file.new:
        return "binary"
    marked = all(b"@generated" in side[:500] or b"DO NOT EDIT" in side[:500] for side in (file.old, file.new))
    return "generated" if marked or _is_named(file.change.path, _GENERATED) else None


def is_secret(path: str) -> bool:
    """Say whether a file's name says that it holds keys or passwords."""
    return _is_named(path, _SECRET) and not path.endswith(_SAMPLE)


def after(last: Frozen, now: Frozen) -> Frozen:
    """Return the new version, with what changed since the one of the last round."""
    if now.version == last.version:
        return replace(now, since={}, since_diff="")
    if now.root is None:
        text = Versions(last.texts[DOCUMENT].new, now.texts[DOCUMENT].new)
        change = FileChange(DOCUMENT, last.version, now.version)
        return replace(now, since={DOCUMENT: text}, since_diff=_file_diff(change, _hunks(text)))
    then, present, since, parts = _by_path(last), _by_path(now), {}, []
    for path in sorted(then.keys() | present.keys()):
        # A file that only one of the two versions has changed is, in the other, as it is at the base.
        at_base, _ = then.get(path) or present[path]
        _, was = then.get(path, (at_base, at_base))
        _, has = present.get(path, (at_base, at_base))
        if (was.digest, was.mode) == (has.digest, has.mode):
            continue
        change = FileChange(
            path, was.digest, has.digest, was.mode, has.mode, None, has.withheld or was.withheld
        )
        if not change.withheld:
            since[path] = Versions(was.text, has.text)
        parts.append(_file_diff(change, _hunks(since.get(path, Versions()))))
    return replace(now, since=since, since_diff="".join(parts))


def masked(text: str) -> str:
    """Mask the secrets in a text. Every line stays at its number."""
    return without_tokens(mask(text))


@immutable
class _State:
    """What is at a path in one version."""

    digest: str | None = None
    mode: str | None = None
    text: str = ""
    withheld: Withheld | None = None


def _by_path(frozen: Frozen) -> dict[str, tuple[_State, _State]]:
    """Give each changed path its state at the base and in this version. A rename changes two paths."""
    found = {}
    for each in frozen.files:
        text = frozen.texts.get(each.path, Versions())
        old = _State(each.base_digest, each.base_mode, text.old, each.withheld)
        new = _State(each.digest, each.mode, text.new, each.withheld)
        if each.renamed_from:
            found[each.renamed_from], old = (old, _State()), _State()
        found[each.path] = (old, new)
    return found


def _with_renames(read: Sequence[FileRead]) -> list[FileRead]:
    """Join each added file with the deleted one that has its content, or at least half of its lines."""
    gone = {
        each.change.path: each for each in read if not each.change.digest and not is_secret(each.change.path)
    }
    added = [each for each in read if not each.change.base_digest]
    sources = {}
    by_digest = {each.change.base_digest: each for each in gone.values()}
    for each in added:
        if same := by_digest.pop(each.change.digest, None):
            sources[each.change.path] = gone.pop(same.change.path)
    if len(gone) * len(added) <= _MOST_PAIRS:
        old_lines = {path: set(each.old.splitlines()) for path, each in gone.items()}
        for each in added:
            if each.change.path not in sources and (path := _most_alike(each.new, old_lines)):
                sources[each.change.path] = gone.pop(path)
                del old_lines[path]
    moved = {source.change.path for source in sources.values()}
    return [_renamed(each, sources.get(each.change.path)) for each in read if each.change.path not in moved]


def _most_alike(content: bytes, candidates: dict[str, set[bytes]]) -> str | None:
    """Return the path whose lines are most like this content's, if at least half of all are shared."""
    lines = set(content.splitlines())
    shares = [(len(lines & old) / len(lines | old), path) for path, old in candidates.items() if old]
    share, path = max(shares, default=(0, None))
    return path if share >= 0.5 else None


def _renamed(file: FileRead, source: FileRead | None) -> FileRead:
    if source is None:
        return file
    was = source.change
    change = replace(file.change, renamed_from=was.path, base_digest=was.base_digest, base_mode=was.base_mode)
    return FileRead(change, source.old, file.new)


def _hunks(text: Versions) -> list[str]:
    return diffs.unified(diffs.lines_of(text.old), diffs.lines_of(text.new))


def _file_diff(change: FileChange, hunks: list[str]) -> str:
    """Write one file's part of a diff, as git would. What is not shown is said."""
    old, new = printable(change.renamed_from or change.path), printable(change.path)
    lines = [f"diff --git a/{old} b/{new}"]
    if not change.base_digest:
        lines.append(f"new file mode {change.mode}")
    elif not change.digest:
        lines.append(f"deleted file mode {change.base_mode}")
    elif change.mode != change.base_mode:
        lines += [f"old mode {change.base_mode}", f"new mode {change.mode}"]
    if change.renamed_from:
        lines += [f"rename from {old}", f"rename to {new}"]
    if change.withheld:
        lines.append(f"Not shown: {change.withheld}")
    elif hunks:
        lines.append(f"--- a/{old}" if change.base_digest else "--- /dev/null")
        lines.append(f"+++ b/{new}" if change.digest else "+++ /dev/null")
        lines += hunks
    elif change.base_digest and change.digest and change.base_digest != change.digest:
        lines.append("Only masked text, line ends or bytes that are not UTF-8 have changed")
    return "\n".join(lines) + "\n"


def _is_named(path: str, patterns: Sequence[str]) -> bool:
    name = posixpath.basename(path).lower()
    return any(fnmatchcase(name, each) for each in patterns)


def _version(text: str) -> str:
    return sha256(text.encode(errors="replace")).hexdigest()[:16]
