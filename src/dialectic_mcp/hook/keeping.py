"""When the hook has work copied, and what it tells the user of that. None of it needs the database or a server."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from dialectic_mcp.hook import senders
from dialectic_mcp.hook.options import Options
from dialectic_mcp.hook.surroundings import Surroundings
from dialectic_mcp.hosts.host import Host, HostEvent
from dialectic_mcp.machine import launcher
from dialectic_mcp.rules.clipping import clipped, printable
from dialectic_mcp.rules.gate.loss import Loss, path_from
from dialectic_mcp.rules.observation import excerpts
from dialectic_mcp.rules.observation.calls import HostCall
from dialectic_mcp.rules.observation.model import Answer, Intent, Observation
from dialectic_mcp.settings import ConfigFile, UndoTable
from dialectic_mcp.undo import copying, sweeping
from dialectic_mcp.undo.copies import Copies, Copy
from dialectic_mcp.undo.projects import project_to_copy
from dialectic_mcp.undo.turns import Mark, Turns

# Seconds for copying all that the calls of one event would lose.
ACTION_SECONDS = 4.0
_LONGEST_WHY = 70
_MOST_NAMED = 3


def foreseeing(surroundings: Surroundings, limits: UndoTable) -> Surroundings:
    """Have a call read as if it got its copy, and copy nothing."""
    if not limits.days:
        return surroundings
    return replace(surroundings, copier=lambda _, loss: copying.foresee(limits, loss))


class Keeper:
    """Keeps the work around one event. No fault of the store is raised."""

    def __init__(self, options: Options, tables: ConfigFile | None, host: Host, event: HostEvent) -> None:
        self._copies, self._event = Copies(Path(options.data_folder), senders.database_file(options)), event
        self._tables = tables or ConfigFile()
        self._turns = Turns(self._copies, f"{host.name} {event.conversation}")
        self._home = options.passed.get("HOME", "")
        self._started_in = host.project(options.passed) or event.project
        self._seconds_left = ACTION_SECONDS
        self._latest: Copy | None = None
        self._is_on = self._tables.undo.days > 0

    @cached_property
    def _projects(self) -> list[str]:
        """The project that the agent is in and, if it has left that one, the one that it was started in."""
        folders = filter(None, (self._event.folder, self._started_in))
        found = (project_to_copy(folder, self._home, self._started_in) for folder in dict.fromkeys(folders))
        return list(dict.fromkeys(filter(None, found)))

    def at_request(self) -> str | None:
        """Copy the work as the user has left it. Return a warning if that fails."""
        if not self._is_on:
            sweeping.sweep_if_due(self._copies, self._tables.undo)
            return None
        try:
            for project in self._projects:
                self._turns.begin(project, self._tables.undo, at_request=True)
        except OSError as fault:
            return (
                f"Dialectic could not copy your uncommitted work to {printable(str(self._copies.data_folder))}: "
                f"{fault.strerror or fault}. Until that is mended, `dialectic undo` cannot bring it back."
            )
        return None

    def at_call(self) -> None:
        """Note a call that may change files. If no request has come before it, copy the work now."""
        if not self._is_on:
            return
        for call in self._event.calls:
            if call.harmless or call.reads:
                continue
            if call.ending is None:
                self._begin_where_needed()
                self._note("begins", call)
            elif not call.ending.refused:
                self._note("over", call)

    def around(self, surroundings: Surroundings) -> Surroundings:
        """Have each call that is read in these surroundings get its copy."""
        return replace(surroundings, copier=self._copy) if self._is_on else surroundings

    def after_answer(self, seen: Observation, answer: Answer) -> None:
        """Note that the loss which was just copied is approved, or that the user is asked about it."""
        copy, self._latest = self._latest, None
        if copy and isinstance(seen, Intent) and seen.stakes and not answer.denial:
            self._note("asked" if answer.question else "approved", self._event.calls[0], copy.id)

    def at_turn_end(self) -> str | None:
        """Tell the user of the work that the turn has lost, and how to bring it back."""
        with suppress(OSError):
            return "\n".join(self._notices(self._turns.end())) or None
        return None

    def _copy(self, call: HostCall, loss: Loss) -> Mapping[str, str]:
        """Copy what a call would lose, whatever the answer to it will be."""
        start, project = time.monotonic(), next(iter(self._projects), "")
        copied = copying.copy_loss(
            self._copies, self._tables.undo, loss, self._why(call), project, self._seconds_left
        )
        self._seconds_left -= time.monotonic() - start
        self._latest = copied.copy
        return copied.missed

    def _notices(self, losses: Iterable[Copy]) -> Iterator[str]:
        named: set[str] = set()
        for lost in losses:
            paths = [each.path for each in lost.files if not each.staged]
            # One project may lie inside another.
            if named.issuperset(paths):
                continue
            named.update(paths)
            self._copies.add(lost)
            names = ", ".join(printable(path_from(lost.project, path)) for path in paths[:_MOST_NAMED])
            more = f" and {len(paths) - _MOST_NAMED:,} more" if paths[_MOST_NAMED:] else ""
            command = launcher.line([*launcher.command(), "undo", lost.id])
            yield (
                f"Dialectic: this turn deleted or emptied uncommitted work: {names}{more}. "
                f"To bring it back, run: {command}"
            )

    def _begin_where_needed(self) -> None:
        for project in self._projects:
            if not self._turns.is_open(project):
                with suppress(OSError):
                    self._turns.begin(project, self._tables.undo, at_request=False)

    def _note(self, mark: Mark, call: HostCall, copy: str = "") -> None:
        for project in self._projects:
            self._turns.note(project, mark, call.id, copy)

    def _why(self, call: HostCall) -> str:
        what = excerpts.masked_name(call.tool)
        if call.command and self._tables.record.excerpts:
            what = (excerpts.of_call(call, self._event.folder).command or what).partition("\n")[0]
        return f"before {printable(clipped(what, _LONGEST_WHY))}"
