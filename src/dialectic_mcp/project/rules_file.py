"""Reading `.dialectic.toml`. It may be a stranger's, so it has no setting that runs, sends or loosens anything."""

import hashlib
from functools import lru_cache
from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Field, TypeAdapter

from dialectic_mcp import __version__
from dialectic_mcp.project.roots import Root, roots_of
from dialectic_mcp.rules.conditions.standing import StandingTerm, read_term
from dialectic_mcp.rules.decision import Required
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.review.limits import LONGEST_GUIDANCE
from dialectic_mcp.settings import ONE_OR_MANY, Globs, Table, parse_tables
from dialectic_mcp.store.last_seen import LastSeen

LARGEST = 100_000
MOST_ENTRIES = 200

_read_term = lru_cache(maxsize=2 * MOST_ENTRIES)(read_term)


def _enforceable(text: str) -> str:
    _read_term(text)
    return text


class _Gate(Table):
    high_stakes: Globs = Field(default=(), max_length=MOST_ENTRIES)
    allow: Globs = Field(default=(), max_length=MOST_ENTRIES)


class _Review(Table):
    before: Annotated[tuple[Required, ...], ONE_OR_MANY] = ()
    guidance: str = Field(default="", max_length=LONGEST_GUIDANCE)


class _File(Table):
    terms: Annotated[tuple[Annotated[str, AfterValidator(_enforceable)], ...], ONE_OR_MANY] = Field(
        default=(), max_length=MOST_ENTRIES
    )
    gate: _Gate = _Gate()
    review: _Review = _Review()


@immutable
class ProjectRules:
    """What a project's file says. The default is that of a project without one."""

    terms: tuple[StandingTerm, ...] = ()
    high_stakes: tuple[str, ...] = ()
    # It counts only while the user trusts this very list.
    allow: tuple[str, ...] = ()
    before: tuple[Required, ...] = ()


@immutable
class _Copy:
    """The rules that last loaded, with a hash of the bytes and the release that they were read from."""

    source: str
    rules: ProjectRules


_COPY = TypeAdapter(_Copy)


def read(file: str) -> ProjectRules:
    """Load a project's file. Refuses one that does not load, and names the line of each fault."""
    return parse(file, _content(file))


def in_folder(folder: str) -> list[tuple[Root, ProjectRules]]:
    """Load the rules of each project around a folder, for one of the user's commands. Refuses as `read` does."""
    return [(root, read(root.file)) for root in roots_of(folder, str(Path.home())) if root.file]


def parse(file: str, content: bytes) -> ProjectRules:
    """Read these bytes as the file of this name."""
    tables = parse_tables(file, content, _File)
    terms = tuple(map(_read_term, tables.terms))
    gate, review = tables.gate, tables.review
    return ProjectRules(terms, gate.high_stakes, gate.allow, review.before)


def load(file: str, last_seen: LastSeen | None, *, keep: bool) -> tuple[ProjectRules, str]:
    """Return the rules to go by, and a warning if they are not the file's. With `keep`, a copy is kept.

    The copy stands in for a file that stops loading. It also spares the grammar of terms while the file is unchanged.
    """
    copy = last_seen.read(file, _COPY) if last_seen else None
    try:
        content = _content(file)
        source = f"{__version__} {hashlib.sha256(content).hexdigest()}"
        if copy and copy.source == source:
            return copy.rules, ""
        rules = parse(file, content)
    except Refusal as fault:
        if copy:
            return (
                copy.rules,
                f"Dialectic goes by the last rules that loaded, since these do not: {fault.message}",
            )
        return (
            ProjectRules(),
            f"Dialectic ignores the project's rules, since they do not load: {fault.message}",
        )
    if keep and last_seen:
        last_seen.write(file, _COPY.dump_json(_Copy(source, rules)))
    return rules, ""


def _content(file: str) -> bytes:
    path = Path(file)
    try:
        # A link in a cloned repository could lead to a device or a pipe.
        if not path.is_file() or path.stat().st_size > LARGEST:
            raise Refusal("bad_config", f"{file}: it must be a plain file of at most {LARGEST:,} bytes.")
        return path.read_bytes()
    except OSError as error:
        raise Refusal("bad_config", f"{file}: {error.strerror or error}.") from None
