"""The checks of `dialectic doctor` that are the same for every host."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

from dialectic_mcp.hosts.host import Diagnosis
from dialectic_mcp.install import probes
from dialectic_mcp.project import controls, rules_file
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.gate.patterns import never_matches
from dialectic_mcp.settings import GateTable, ReviewerTable, Settings, UndoTable
from dialectic_mcp.store import encoding, engines, sqlite_engine
from dialectic_mcp.store.database import Database
from dialectic_mcp.store.transaction import Transaction
from dialectic_mcp.undo import sweeping
from dialectic_mcp.undo.copies import Copies

PATIENCE = 3.0
# Bytes. A check-in adds less to SQLite's log.
_ONE_WRITE = 64 * 1024
_RESET_BUG = "safe, as long as no other program or older Dialectic writes to the file"


def config(settings: Settings, usual: str) -> Diagnosis:
    """Report which config file is in use, or that the defaults are."""
    file = settings.config or Path(usual)
    if not file.exists():
        return Diagnosis("config", "ok", f"defaults, since there is no {file}")
    return Diagnosis("config", "ok", f"{file} (high-stakes patterns: {len(settings.gate.high_stakes)})")


def guarded(gate: GateTable, *, hooked: bool) -> Diagnosis:
    """Say what is held. Without a hook nothing is."""
    if not hooked:
        return Diagnosis(
            "gate", "ok", "no hook runs here, so no command is held; an agent can ask for a review"
        )
    held = ["the `dialectic` commands that are yours alone"]
    if gate.builtin:
        but = f" (patterns left alone: {len(gate.allow)})" if gate.allow else ""
        held.append(f"what would destroy work or data{but}")
    if gate.high_stakes:
        held.append("your high-stakes list")
    off = "" if gate.builtin else "; the built-in rules are off"
    return Diagnosis("gate", "ok", f"it keeps agents from {', and from '.join(held)}{off}")


def copies(limits: UndoTable, data_folder: str) -> Diagnosis:
    """Say how much room the copies of work take, and where."""
    store = Copies(Path(data_folder))
    taken = f"{sweeping.size_of(store) / 2**20:,.1f} of {limits.max_mb:,g} MB in {data_folder}"
    if not limits.days:
        return Diagnosis(
            "undo", "ok", f"no work is copied, since [undo] days is 0; older copies take {taken}"
        )
    if any(each.exists() and not os.access(each, os.W_OK) for each in (store.folder, store.contents.folder)):
        return Diagnosis(
            "undo", "warn", f"no copy can be written to {data_folder}", "Let your user write there."
        )
    return Diagnosis("undo", "ok", f"copies of your work are kept for {limits.days:g} days, and take {taken}")


def patterns(gate: GateTable) -> Iterator[Diagnosis]:
    """Warn of each pattern that cannot match what its author meant."""
    for key, listed in (("high_stakes", gate.high_stakes), ("allow", gate.allow)):
        for pattern in listed:
            if why := never_matches(pattern):
                detail = f"{json.dumps(pattern, ensure_ascii=False)} in {key} can never match: {why}"
                yield Diagnosis(
                    "pattern", "warn", detail, "Mend it, and try it with `dialectic gate COMMAND`."
                )


def project(*, loosens: bool) -> Iterator[Diagnosis]:
    """Check the rules of the project in the current folder, and name each project that is switched off."""
    try:
        found = rules_file.in_folder(str(Path.cwd()))
        set_by_user = controls.read(controls.file_beside())
    except Refusal as refusal:
        yield Diagnosis("project", "fail", refusal.message, "Mend that: until then the file does not count.")
        return
    for root, rules in found:
        counts = f"standing terms: {len(rules.terms)}, high-stakes patterns: {len(rules.high_stakes)}"
        yield Diagnosis("project", "ok", f"{root.file} ({counts})")
        yield from patterns(GateTable(high_stakes=rules.high_stakes, allow=rules.allow))
        trusted = set_by_user.get(root.name, controls.Controls()).trusted
        if loosens and rules.allow and rules.allow != trusted:
            detail = f"the allow list in {root.file} does not count, since you have not trusted it as it is"
            yield Diagnosis("project", "warn", detail, "Read it with `dialectic trust`.")
    for line in controls.switched_off() if loosens else ():
        detail, _, fix = line.rpartition(". ")
        yield Diagnosis("project", "warn", detail, fix)


def database(settings: Settings, *, existed: bool = True) -> Diagnosis:
    """Open it and see that it takes writes, which a reading server would not show."""
    try:
        with closing(Database(settings.db, create=True, patience=PATIENCE)) as opened:
            narrow = opened.run(_try_writing, write=True)
    except Refusal as refusal:
        return refused("database", refusal.message)
    if settings.db.path and (cause := _lack_of_room(settings.db.path)):
        detail = f"nothing can be written beside {settings.db}: {cause}"
        return Diagnosis("database", "fail", detail, "Free some space on its disk.")
    if narrow:
        detail = f"{settings.db} has the encoding {narrow}, so a call with other characters may be refused"
        return Diagnosis("database", "warn", detail, f"{encoding.MOVE_TO_UTF8}.")
    detail = str(settings.db)
    if settings.db.path and not existed:
        detail += " (new: it did not exist yet)"
    if settings.db.path and sqlite_engine.has_reset_bug():
        detail += f" (SQLite {sqlite_engine.VERSION}: {_RESET_BUG})"
    return Diagnosis("database", "ok", detail)


def _try_writing(tx: Transaction) -> str | None:
    """Run a write that changes no row, and return the database's encoding unless it is UTF8."""
    engines.require_writable(tx.connection)
    return encoding.other_than_utf8(tx.connection)


def _lack_of_room(file: Path) -> str | None:
    """Say why the file's disk takes no more. While a server has it open, its write lock is still to be had."""
    try:
        with tempfile.TemporaryFile(dir=file.resolve().parent) as trial:
            trial.write(os.urandom(_ONE_WRITE))
            trial.flush()
    except OSError as error:
        return error.strerror or str(error)
    return None


def refused(check: str, message: str) -> Diagnosis:
    """Make a failed check from a refusal's message, whose last sentence is its remedy."""
    cause, _, remedy = message.rpartition(". ")
    return Diagnosis(check, "fail", cause or message, remedy if cause else "Mend that, and run this again.")


def reviewer(table: ReviewerTable, variables: Mapping[str, str]) -> Diagnosis:
    """Check that the model reviewer's program exists or that its endpoint answers."""
    if table.command:
        return _agent_cli(table.command, variables) if table.cli else _command(table.command[0], variables)
    if table.base_url:
        return _endpoint(table.base_url, table, variables)
    return Diagnosis("reviewer", "ok", "no model is configured; add one with `dialectic reviewer`")


def _agent_cli(command: tuple[str, ...], variables: Mapping[str, str]) -> Diagnosis:
    """Check the program and, if that is an interpreter, the script that it runs."""
    script = Path(command[-1])
    if script.is_absolute() and not script.exists():
        return Diagnosis("reviewer", "fail", f"{script} is gone", "Run `dialectic reviewer` again.")
    return _command(command[0], variables)


def _command(program: str, variables: Mapping[str, str]) -> Diagnosis:
    found = shutil.which(program, path=variables.get("PATH"))
    if not found:
        fix = "Install it, or give its absolute path in [reviewer] command."
        return Diagnosis("reviewer", "fail", f"{program} is not a program that can be run", fix)
    if not Path(program).is_absolute():
        detail = f"{program} is found here, but a host has its own PATH and working directory"
        return Diagnosis("reviewer", "warn", detail, f"Write {Path(found).absolute()} in [reviewer] command.")
    return Diagnosis("reviewer", "ok", found)


def _endpoint(url: str, table: ReviewerTable, variables: Mapping[str, str]) -> Diagnosis:
    if not find_spec("openai"):
        fix = "Install this package again with [openai]."
        return Diagnosis("reviewer", "fail", "base_url needs the openai extra", fix)
    key = variables.get(table.api_key_env) if table.api_key_env else None
    if table.api_key_env and not key:
        fix = "Set it where the host starts, or under env in the host's entry for this server."
        return Diagnosis("reviewer", "fail", f"the variable {table.api_key_env} is not set", fix)
    try:
        status = probes.try_endpoint(url, key)
    except probes.ProbeFailed as failed:
        return Diagnosis(
            "reviewer", "fail", f"base_url does not answer: {failed}", "Start it, or correct base_url."
        )
    if status in (401, 403):
        fix = "Put a valid key in the variable that [reviewer] api_key_env names."
        return Diagnosis("reviewer", "fail", f"base_url refuses the key (HTTP {status})", fix)
    if status != 200:
        detail = f"base_url answers a request for its models with HTTP {status}"
        fix = "Check that the service is up, and that base_url is its API root, which often ends in /v1."
        # Not every compatible service lists its models.
        return Diagnosis("reviewer", "warn" if status < 500 or status == 501 else "fail", detail, fix)
    return Diagnosis("reviewer", "ok", f"the endpoint for {table.model} answers")
