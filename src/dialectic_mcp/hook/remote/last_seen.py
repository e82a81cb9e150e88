"""What the server last said: its policy, and who is paused. It is one private file for each server and token."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import TypeAdapter

from dialectic_mcp.files import write_private
from dialectic_mcp.hook.options import Remote
from dialectic_mcp.hook.remote import credentials
from dialectic_mcp.hook.remote.wire import Reply
from dialectic_mcp.location import Location
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.gate.model import OwnFiles
from dialectic_mcp.rules.observation.model import Policy, Prohibition
from dialectic_mcp.settings import GateTable, Settings

# How many agents' pauses, and how many agents' prohibitions, are remembered.
KEPT = 500


@dataclass
class Seen:
    """The file's content. An agent's key is its conversation, with any subagent; "" is the whole token's."""

    # Without any agent's prohibitions.
    policy: Policy = field(default_factory=Policy)
    prohibitions: dict[str, tuple[Prohibition, ...]] = field(default_factory=dict)
    pauses: dict[str, str] = field(default_factory=dict)
    # The server refused the token, or it let the time run out, and has not answered since.
    refused: bool = False
    slow: bool = False


_SEEN = TypeAdapter(Seen)
# What could not be written is at least known to this process, or it could never read a call by the policy.
_unwritten: dict[Path, Seen] = {}


def own_files(remote: Remote, hook_files: tuple[str, ...]) -> OwnFiles:
    """Name the files that govern a remote agent. Its token stands for the config, and this file for the database."""
    return OwnFiles(remote.token_file, str(_path(remote)), hook_files)


class LastSeen:
    """The file, as it was when this was made or last changed it."""

    def __init__(self, remote: Remote) -> None:
        self.path = _path(remote)
        self.seen = self._read()

    def settings(self) -> Settings:
        """Return the settings to read an event by. Until the server has said otherwise, they are the defaults."""
        policy = self.seen.policy
        gate = GateTable(
            high_stakes=policy.high_stakes,
            builtin=policy.builtin,
            allow=policy.allow,
            whole_line=policy.whole_line,
            prompt=False,
        )
        return Settings(db=Location(str(self.path)), gate=gate)

    def prohibitions_of(self, caller: Caller) -> tuple[Prohibition, ...]:
        """List what the caller's terms forbade."""
        return self.seen.prohibitions.get(_keys(caller)[-1], ())

    def pause_on(self, caller: Caller) -> str | None:
        """Return the reason of a pause that held the caller."""
        return next(filter(None, map(self.seen.pauses.get, _keys(caller))), None)

    def note_reply(self, caller: Caller, reply: Reply) -> None:
        """Remember the policy and the pauses that a reply tells of, and forget those that it shows to be over."""
        keys, holds = _keys(caller), reply.holds
        reasons = dict(zip(keys, (holds.token, holds.conversation, holds.subagent), strict=False))

        def change(seen: Seen) -> None:
            seen.policy, seen.refused, seen.slow = replace(reply.policy, prohibitions=()), False, False
            forbidden = {**seen.prohibitions, keys[-1]: reply.policy.prohibitions}
            seen.prohibitions = dict([each for each in forbidden.items() if each[1]][-KEPT:])
            paused = [(key, why) for key, why in {**seen.pauses, **reasons}.items() if why]
            seen.pauses = dict(sorted(paused, key=lambda each: not each[0])[-KEPT:])

        self._change(change)

    def note_failure(self, refusal: Refusal) -> None:
        """Remember that the token was refused, or that the server was too slow."""

        def change(seen: Seen) -> None:
            seen.refused = seen.refused or refusal.code == "unauthorized"
            seen.slow = refusal.code == "busy"

        self._change(change)

    def _change(self, change: Callable[[Seen], None]) -> None:
        """Write only if something is new, and then on top of what other conversations have written."""
        before = self._read()
        self.seen = deepcopy(before)
        change(self.seen)
        if self.seen == before:
            return
        try:
            with _locked(self.path.parent):
                self.seen = self._read()
                change(self.seen)
                write_private(self.path, _SEEN.dump_json(self.seen), durable=False)
            _unwritten.pop(self.path, None)
        except OSError:
            _unwritten[self.path] = self.seen

    def _read(self) -> Seen:
        try:
            return _unwritten.get(self.path) or _SEEN.validate_json(self.path.read_bytes())
        except (OSError, ValueError):
            return Seen()


def _keys(caller: Caller) -> list[str]:
    keys = ["", caller.name]
    return [*keys, f"{caller.name}/{caller.subagent}"] if caller.subagent else keys


def _path(remote: Remote) -> Path:
    url = token = ""
    with suppress(Refusal):
        url = credentials.address(remote).geturl()
        token = credentials.token_for(remote)
    return Path(remote.cache_folder, f"{digest(f'{url} {token}')}.json")


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    """Keep other hooks from writing meanwhile. Windows cannot lock a folder, so there the last writer wins."""
    folder.mkdir(0o700, parents=True, exist_ok=True)
    if sys.platform == "win32":
        yield
        return
    import fcntl

    handle = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):
            fcntl.flock(handle, fcntl.LOCK_EX)
        yield
    finally:
        os.close(handle)
