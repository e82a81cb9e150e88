"""Running git so that it only reads: no lock, no network, and no program that a repository names."""

import io
import os
import re
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import field
from functools import cached_property
from typing import BinaryIO

from dialectic_mcp.rules.immutable import immutable

# Seconds for all the questions of one event. Hosts give a hook 30.
PATIENCE = 8.0

_SETTINGS = (
    "core.fsmonitor=",
    f"core.hooksPath={os.devnull}",
    "core.untrackedCache=keep",
    "submodule.recurse=false",
)
_ENVIRONMENT = {
    "GIT_OPTIONAL_LOCKS": "0",
    # A partial clone would fetch a missing object, by a command that its config can name.
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_PASSED_ON = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM")
# The settings that change what a command does, and that a line or the environment may give. None names a program.
_GIVEN = r"safe\.directory|push\.default|clean\.requireforce|submodule\.recurse"
_SETS = re.compile(rf"""({_GIVEN})['"]?[= ]['"]?([\w-]*)""", re.IGNORECASE)
_NUMBERED = re.compile(rf"""GIT_CONFIG_KEY_(\d+)=['"]?({_GIVEN})""", re.IGNORECASE)


class Unanswered(Exception):
    """Git could not say. The message says why."""


@immutable
class _Event:
    deadline: float
    answers: dict[tuple[str, ...], str | None] = field(default_factory=dict)


_EVENT: ContextVar[_Event] = ContextVar("event")


@contextmanager
def deadline(seconds: float | None = None) -> Iterator[None]:
    """Give all that this thread asks git inside the block one deadline, and one memory of the answers."""
    token = _EVENT.set(_Event(time.monotonic() + (PATIENCE if seconds is None else seconds)))
    try:
        yield
    finally:
        _EVENT.reset(token)


class Git:
    """Asks git questions, and none of them twice. Outside a `deadline` block it has a deadline of its own.

    `line` is the command that the questions are about. It may give git settings of its own.
    """

    def __init__(self, line: str = "") -> None:
        self._line = line
        event = _EVENT.get(_Event(time.monotonic() + PATIENCE))
        self._deadline, self._answers = event.deadline, event.answers

    # Most calls raise no question, so the variables are read only for the first.
    @cached_property
    def _given(self) -> dict[str, str]:
        variables = (
            f"{name}={value}" for name, value in os.environ.items() if name.startswith("GIT_CONFIG_")
        )
        return _given_in(" ".join([*variables, self._line]))

    @cached_property
    def _environment(self) -> dict[str, str]:
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k in _PASSED_ON}
        return inherited | _ENVIRONMENT

    @property
    def is_late(self) -> bool:
        """Whether the deadline has passed."""
        return time.monotonic() >= self._deadline

    def check_time(self) -> None:
        """Raise `Unanswered` once the deadline has passed."""
        if self.is_late:
            raise Unanswered("git did not answer in time")

    def attempt(self, folder: str, *arguments: str) -> str | None:
        """Return what git prints, or None if it fails. Only for subcommands that read no working file."""
        if "safe.directory" in self._given:
            # The user lets git work in a repository of somebody else's, so the questions must reach it too.
            arguments = ("-c", "safe.directory=*", *arguments)
        key = (folder, *arguments)
        if key not in self._answers:
            printed = self._run(folder, arguments)
            self._answers[key] = None if printed is None else os.fsdecode(printed)
        return self._answers[key]

    def ask(self, folder: str, *arguments: str) -> str:
        """Return what git prints, and raise `Unanswered` if it fails."""
        printed = self.attempt(folder, *arguments)
        if printed is None:
            raise Unanswered("git could not read the repository")
        return printed

    def settings(self, folder: str) -> dict[str, str]:
        """Read git's settings as the command would have them, without those that make these runs safe."""
        entries = [entry.partition("\n") for entry in self.ask(folder, "config", "--list", "-z").split("\0")]
        return {key: value if given else "true" for key, given, value in entries} | self._given

    def flag(self, folder: str, name: str) -> bool | None:
        """Read a setting that is on or off. It is None if it is not set."""
        value = self.settings(folder).get(name)
        return None if value is None else value.lower() not in ("false", "no", "off", "0")

    def status(self, folder: str, *arguments: str) -> list[tuple[str, str]]:
        """List each entry of `git status` as its two letters and its path from the repository's top.

        Filters are switched off, and submodules are not entered, since each has a config of its own.
        """
        filters = {key.rpartition(".")[0] for key in self.settings(folder) if key.startswith("filter.")}
        if any("=" in name for name in filters):
            raise Unanswered("the repository has a filter that cannot be switched off")
        off = [
            word
            for name in sorted(filters)
            for setting in ("clean=", "smudge=", "process=", "required=false")
            for word in ("-c", f"{name}.{setting}")
        ]
        command = ("status", "--porcelain", "-z", "--no-renames", "--ignore-submodules=all")
        return [
            (entry[:2], entry[3:])
            for entry in self.ask(folder, *off, *command, *arguments).split("\0")
            if entry
        ]

    def blobs(self, folder: str, names: list[str]) -> list[bytes]:
        """Read the contents of these objects, as they are stored, in one run."""
        if not names:
            return []
        printed = io.BytesIO(self._run(folder, ("cat-file", "--batch"), "\n".join(names).encode()) or b"")
        contents = []
        for _ in names:
            size = printed.readline().rpartition(b" ")[2].strip()
            if not size.isdigit():
                raise Unanswered("git could not read the repository")
            contents.append(printed.read(int(size)))
            printed.read(1)
        return contents

    def pipe(
        self, folder: str, *arguments: str, given: bytes | BinaryIO = b"", into: BinaryIO | None = None
    ) -> str:
        """Run git afresh, with its input and perhaps a file for its output. Only `undo` writes by this."""
        printed = self._run(folder, arguments, given, into)
        if printed is None:
            raise Unanswered(f"git {arguments[0]} failed")
        return os.fsdecode(printed)

    def _run(
        self,
        folder: str,
        arguments: tuple[str, ...],
        given: bytes | BinaryIO = b"",
        into: BinaryIO | None = None,
    ) -> bytes | None:
        self.check_time()
        # Listing the settings runs nothing, and must show the user's own.
        is_listing = arguments[-3:] == ("config", "--list", "-z")
        settings = [] if is_listing else [word for setting in _SETTINGS for word in ("-c", setting)]
        try:
            done = subprocess.run(
                ["git", "--no-pager", "-C", folder, *settings, *arguments],
                input=given if isinstance(given, bytes) else None,
                stdin=None if isinstance(given, bytes) else given,
                stdout=into or subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=self._environment,
                timeout=self._deadline - time.monotonic(),
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise Unanswered("git did not answer in time") from None
        except (OSError, ValueError):
            raise Unanswered("git could not be started") from None
        return (done.stdout or b"") if done.returncode == 0 else None


def _given_in(text: str) -> dict[str, str]:
    """Find the settings that a text gives with `-c`, with `git config`, or in git's numbered variables."""
    given = {name.lower(): value for name, value in _SETS.findall(text)}
    for number, name in dict(_NUMBERED.findall(text)[:20]).items():
        value = re.search(rf"""GIT_CONFIG_VALUE_{number}=['"]?([\w-]*)""", text)
        given[name.lower()] = value[1] if value else ""
    return given
