"""Trying a server, a hook and a reviewer's endpoint for real. None of it registers an agent."""

import json
import os
import shutil
import subprocess
import tempfile
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, Future
from contextlib import suppress
from functools import partial
from typing import Any, TextIO, TypeVar

import anyio
from anyio.abc import Process
from anyio.streams.buffered import BufferedByteReceiveStream

from dialectic_mcp import __version__
from dialectic_mcp.hosts.host import Host
from dialectic_mcp.hosts.payloads import object_at, text_at
from dialectic_mcp.install import entries
from dialectic_mcp.machine import launcher

T = TypeVar("T")

SERVER_SECONDS = 30.0
HOOK_SECONDS = 20.0
ENDPOINT_SECONDS = 5.0
# The hook denies this without asking the database.
_DENIED = "dialectic resume x"
_EXIT_SECONDS = 2.0
_LONGEST_LINE = 16 << 20
_GREETING = {
    "protocolVersion": "2025-11-25",
    "capabilities": {},
    "clientInfo": {"name": "dialectic-doctor", "version": __version__},
}

# How many tools a server lists, and any complaint about its database.
Served = tuple[int, str | None]


class ProbeFailed(Exception):
    """A probe did not work. The message says what was seen."""


class Probes:
    """Probes that run side by side. The same command with the same variables runs only once."""

    def __init__(self, threads: Executor) -> None:
        self._threads = threads
        self._started: dict[object, Future[Any]] = {}

    def server(self, argv: list[str], variables: Mapping[str, str]) -> Future[Served]:
        """Start `try_server`, unless it has been started."""
        key = (tuple(argv), frozenset(variables.items()))
        return self._once(key, partial(try_server, argv, variables))

    def hook(self, line: str, host: Host) -> Future[None]:
        """Start `try_hook`, unless it has been started."""
        return self._once((line, host.name), partial(try_hook, line, host, host.hook_variables(os.environ)))

    def _once(self, key: object, probe: Callable[[], T]) -> Future[T]:
        if key not in self._started:
            self._started[key] = self._threads.submit(probe)
        return self._started[key]


def try_server(argv: list[str], variables: Mapping[str, str]) -> Served:
    """Start the server, ask for its tools and have it read its database."""
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as errors:
        try:
            tools, fault = anyio.run(_run_server, argv, variables, errors)
        except TimeoutError:
            raise ProbeFailed(f"it did not answer within {SERVER_SECONDS:g} s") from None
        except OSError as error:
            raise ProbeFailed(f"{argv[0]} does not start: {error.strerror}") from None
        except Exception:
            errors.seek(0)
            raise ProbeFailed(_last_line(errors.read()) or "it ended, or does not speak MCP") from None
    if "check_in" not in tools:
        raise ProbeFailed("it is some other MCP server")
    return len(tools), fault


async def _run_server(
    argv: list[str], variables: Mapping[str, str], errors: TextIO
) -> tuple[list[str], str | None]:
    # Windows finds a script such as npx.cmd only by its whole name.
    program = shutil.which(argv[0], path=variables.get("PATH")) or argv[0]
    server = await anyio.open_process([program, *argv[1:]], env=variables, stderr=errors)
    try:
        with anyio.fail_after(SERVER_SECONDS):
            return await _converse(server)
    finally:
        # This closes its input, and kills it if it has not ended in time.
        with anyio.move_on_after(_EXIT_SECONDS):
            await server.aclose()


async def _converse(server: Process) -> tuple[list[str], str | None]:
    """Speak MCP without the SDK, which takes nearly as long to load as the server does to start."""
    assert server.stdout
    lines = BufferedByteReceiveStream(server.stdout)

    async def send(**message: object) -> None:
        assert server.stdin
        await server.stdin.send(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")

    async def ask(method: str, **params: object) -> dict[str, Any]:
        await send(id=method, method=method, params=params)
        while True:
            # Hosts pass over a line that is no message, such as a launcher's greeting.
            with suppress(ValueError):
                reply = json.loads(await lines.receive_until(b"\n", _LONGEST_LINE))
                if isinstance(reply, dict) and reply.get("id") == method:
                    return reply

    await ask("initialize", **_GREETING)
    await send(method="notifications/initialized")
    tools = [tool["name"] for tool in (await ask("tools/list"))["result"]["tools"]]
    complaint = text_at(object_at(await ask("resources/list"), "error"), "message")
    return tools, complaint.partition(": ")[2] or complaint or None


def try_hook(line: str, host: Host, variables: Mapping[str, str]) -> None:
    """Run the hook's line through a shell, as the host does, and require that it denies a test event."""
    try:
        done = subprocess.run(
            _as_started(line),
            shell=not launcher.WINDOWS,
            input=host.sample(_DENIED).decode(),
            env=variables,
            capture_output=True,
            errors="replace",
            timeout=HOOK_SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise ProbeFailed(f"it did not answer within {HOOK_SECONDS:g} s") from None
    except OSError as error:
        raise ProbeFailed(f"it does not start: {error.strerror}") from None
    if done.returncode or '"deny"' not in done.stdout:
        raise ProbeFailed(_last_line(done.stderr) or "it let through a command that it must deny")


def _as_started(line: str) -> str | list[str]:
    """On Windows the line is split here, since Python's shell there is cmd, and no host's is."""
    return list(entries.commands_of(line)[0].argv) if launcher.WINDOWS else line


def try_endpoint(base_url: str, key: str | None) -> int:
    """The HTTP status with which it answers a request for its models, which costs nothing."""
    from http.client import HTTPException
    from urllib.error import HTTPError
    from urllib.request import Request, urlopen

    if not base_url.lower().startswith(("http://", "https://")):
        raise ProbeFailed("it does not start with http:// or https://")
    try:
        request = Request(f"{base_url.rstrip('/')}/models")
        if key:
            request.add_unredirected_header("Authorization", f"Bearer {key.strip()}")
        with urlopen(request, timeout=ENDPOINT_SECONDS) as response:
            return int(response.status)
    except HTTPError as error:
        error.close()
        return error.code
    except OSError as error:
        raise ProbeFailed(str(getattr(error, "reason", error))) from None
    except (ValueError, HTTPException):
        # Their messages can quote the key.
        raise ProbeFailed("the URL or the key is malformed, or the answer is not HTTP") from None


def _last_line(text: str) -> str:
    return "".join(text.strip().splitlines()[-1:])[:500].rstrip(".")
