"""Running git so that it only reads: no lock, no network, and no program that a repository names."""

import os
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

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


class Unanswered(Exception):
    """Git could not say. The message says why."""


@dataclass(frozen=True)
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
    """Asks git questions, and none of them twice. Outside a `deadline` block it has a deadline of its own."""

    def __init__(self) -> None:
        event = _EVENT.get(_Event(time.monotonic() + PATIENCE))
        self._deadline, self._answers = event.deadline, event.answers
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k in _PASSED_ON}
        self._environment = inherited | _ENVIRONMENT

    def check_time(self) -> None:
        """Raise `Unanswered` once the deadline has passed."""
        if time.monotonic() > self._deadline:
            raise Unanswered("git did not answer in time")

    def attempt(self, folder: str, *arguments: str) -> str | None:
        """Return what git prints, or None if it fails. Only for subcommands that read no working file."""
        key = (folder, *arguments)
        if key not in self._answers:
            self._answers[key] = self._run(folder, arguments)
        return self._answers[key]

    def ask(self, folder: str, *arguments: str) -> str:
        """Return what git prints, and raise `Unanswered` if it fails."""
        printed = self.attempt(folder, *arguments)
        if printed is None:
            raise Unanswered("git could not read the repository")
        return printed

    def status(self, folder: str, *arguments: str) -> list[tuple[str, str]]:
        """List each entry of `git status` as its two letters and its path from the repository's top.

        Filters are switched off, and submodules are not entered, since each has a config of its own.
        """
        keys = self.ask(folder, "config", "--list", "--name-only", "-z").split("\0")
        filters = {key.rpartition(".")[0] for key in keys if key.startswith("filter.")}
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

    def _run(self, folder: str, arguments: tuple[str, ...]) -> str | None:
        self.check_time()
        settings = [word for setting in _SETTINGS for word in ("-c", setting)]
        try:
            done = subprocess.run(
                ["git", "--no-pager", "-C", folder, *settings, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env=self._environment,
                timeout=self._deadline - time.monotonic(),
                check=False,
            )
        except subprocess.TimeoutExpired:
            raise Unanswered("git did not answer in time") from None
        except (OSError, ValueError):
            raise Unanswered("git could not be started") from None
        return os.fsdecode(done.stdout) if done.returncode == 0 else None
