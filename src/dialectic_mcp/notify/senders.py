"""Delivering messages to one target, through a child process that is killed if it takes too long."""

import json
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any, Self

from dialectic_mcp.notify.targets import Target
from dialectic_mcp.notify.wording import Message

# With -P, Python imports nothing from the script's folder or the current one, which is an agent's project.
_APPRISE_CHILD = (sys.executable, "-P", str(Path(__file__).with_name("apprise_child.py")))


class SendFailed(Exception):
    """A try failed. The message is in our own words, so it is safe to store, log and show."""


class Sender:
    """Sends one message at a time. Only `abort` may be called from another thread."""

    def __init__(self, target: Target, timeout: float) -> None:
        self.target, self._timeout = target, timeout
        self._process: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._clear_up()

    def send(self, message: Message) -> None:
        """Deliver a message, or raise `SendFailed`."""
        raise NotImplementedError

    def abort(self) -> None:
        """Kill the child that is running, if any, with all that it started."""
        process = self._process
        if process is None or process.returncode is not None:
            return
        with suppress(OSError):
            if sys.platform == "win32":
                process.kill()
            else:
                os.killpg(process.pid, signal.SIGKILL)

    def _start(self, arguments: Sequence[str], **options: Any) -> subprocess.Popen[bytes]:
        try:
            self._process = subprocess.Popen(
                arguments, stdin=subprocess.PIPE, start_new_session=True, **options
            )
        except (OSError, ValueError) as error:
            cause = error.strerror if isinstance(error, OSError) else "an argument is not valid"
            raise SendFailed(f"it did not start ({cause})") from None
        return self._process

    def _clear_up(self) -> None:
        self.abort()
        if process := self._process:
            self._process = None
            for pipe in filter(None, (process.stdin, process.stdout)):
                with suppress(OSError):
                    pipe.close()
            process.wait()

    @contextmanager
    def _in_time(self) -> Iterator[None]:
        """Kill the child if the block outlasts the timeout, and give that as the cause of its failure."""
        late = threading.Event()

        def expire() -> None:
            late.set()
            self.abort()

        timer = threading.Timer(self._timeout, expire)
        timer.daemon = True
        timer.start()
        try:
            yield
        except SendFailed:
            self._clear_up()
            if late.is_set():
                raise SendFailed(f"it did not finish within {self._timeout:g} s") from None
            raise
        finally:
            timer.cancel()


class CommandSender(Sender):
    """Runs the command for each message. What it prints goes to `output`, and by default nowhere."""

    output: IO[bytes] | int = subprocess.DEVNULL

    def send(self, message: Message) -> None:
        variables = {"DIALECTIC_NOTIFY_TITLE": message.title, "DIALECTIC_NOTIFY_TEXT": message.text}
        # On a stdio server, an inherited stdout would be the protocol stream.
        process = self._start(
            self.target.command, stdout=self.output, stderr=self.output, env={**os.environ, **variables}
        )
        with self._in_time():
            process.communicate(f"{message.item}\n".encode())
            if process.returncode:
                raise SendFailed(f"it ended with status {process.returncode}")


class UrlSender(Sender):
    """Talks to `apprise_child.py`. One child serves a run of messages, since loading Apprise is the slow part."""

    def send(self, message: Message) -> None:
        self.connect()
        self._ask([message.title, message.text])

    def connect(self) -> None:
        """Have Apprise read the URL, and raise `SendFailed` if it cannot. Nothing is sent."""
        if self._process is None:
            self._start(_APPRISE_CHILD, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
            # As an argument, the URL would show in the list of processes.
            self._ask(self.target.url)

    def _ask(self, value: object) -> None:
        process = self._process
        assert process and process.stdin and process.stdout
        with self._in_time():
            with suppress(OSError):
                process.stdin.write(f"{json.dumps(value)}\n".encode())
                process.stdin.flush()
            answer = process.stdout.readline().decode()
            if not answer:
                raise SendFailed("Apprise crashed")
            if answer.strip():
                raise SendFailed(answer.strip())


def sender_for(target: Target, timeout: float) -> Sender:
    """Make the kind of sender that a target needs."""
    return CommandSender(target, timeout) if target.command else UrlSender(target, timeout)
