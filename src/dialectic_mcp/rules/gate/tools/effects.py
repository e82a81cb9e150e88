"""All that a call of another server's tool is seen to do."""

import shlex
from collections.abc import Mapping
from typing import NamedTuple

from dialectic_mcp.rules.gate.harms.databases import only_selects
from dialectic_mcp.rules.gate.model import Rule
from dialectic_mcp.rules.gate.tools import files, lines, names, statements
from dialectic_mcp.rules.gate.tools.model import RUNS, Call, readings_of, vocabulary
from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell.reads import only_reads

# A tool with one of these words in its name looks at a text or keeps it, and does not run it.
_ONLY_TEXT = vocabulary(
    "docs documentation explain validate lint format parse analyze review suggest generate translate help "
    "snippet draft comment"
)
# These name what a read returns, in a name that has no verb: `git_status`, `directory_tree`.
_VIEWS = vocabulary("status log logs info tree history stats schema screenshot blame ping whoami")
_DATABASE_FILE = regex(r".*\.(?:db|sqlite3?|duckdb)|:memory:")


class Effects(NamedTuple):
    # A shell line that would do what the call runs, and what it does to whole files.
    line: str = ""
    edit: files.FileEdit | None = None
    # The rule that holds it by its names or its statements.
    harm: Rule | None = None
    # It is known to change nothing.
    reads: bool = False


def effects_of(tool: str, arguments: Mapping[str, object]) -> Effects:
    """Read a call. `tool` is the tool's own name, without its server's."""
    readings = [_of_reading(call) for call in readings_of(tool, arguments)]
    edits = list(dict.fromkeys(each.edit for each in readings if each.edit))
    run = [each.line for each in readings if each.line]
    # A call has one edit, so any other counts as the loss of its file.
    run += [f": > {lines.as_path(each.path)}" for each in edits[1:]]
    harm = next((each.harm for each in readings if each.harm), None)
    reads = all(each.reads for each in readings)
    return Effects(_as_one(list(dict.fromkeys(run))), edits[0] if edits else None, harm, reads)


def _of_reading(call: Call) -> Effects:
    is_text = call.is_named(_ONLY_TEXT) and not call.is_named(RUNS)
    run = [] if is_text else lines.lines_of(call)
    # An editor's `command` is one word, such as "create". A call that runs more is judged by that.
    edit = None if any(" " in line for line in run) else files.edit_of(call)
    queries = [] if is_text else statements.statements_of(call)
    on_files = files.lines_of(call)
    reads = _only_reads(call, run, queries)

    database = call.text("db_path database_path db_file database db path")
    if queries and _DATABASE_FILE.fullmatch(database):
        # The shell's rules know a scratch database, and this product's own.
        run, queries = [*run, f"sqlite3 {lines.as_path(database)} {shlex.join(queries)}"], []
    harms = list(statements.harms(call, queries))
    # A server ignores a switch that it does not have, so a dry run excuses only the name, and no SQL or file.
    if not (on_files or call.is_set("dry_run dryrun")):
        harms += names.harms(call)
    line = _as_one([*run, *on_files])
    return Effects(line, edit, harms[0] if harms else None, reads and not harms)


def _only_reads(call: Call, run: list[str], queries: list[str]) -> bool:
    """Say whether the call is known to be a read, by its SQL, its commands or its name."""
    if call.is_named(names.WRITES) or (names.WRITES | {"post"}) & {*call.operation}:
        return False
    if queries:
        return not run and all(map(only_selects, queries))
    if run and call.has("command commands cmd code script"):
        return all(map(only_reads, run))
    if _VIEWS & {*call.name[-1:]} or call.name == ("browser", "snapshot"):
        return not call.is_named(RUNS)
    return bool(names.READS & {*call.name, *call.operation}) and not call.is_named(RUNS)


def _as_one(several: list[str]) -> str:
    """Join lines so that none can change how the next is read, as an open quote or a `cd` would."""
    if len(several) == 1:
        return several[0]
    return "\n".join(f"sh -c {shlex.quote(line)}" for line in several)
