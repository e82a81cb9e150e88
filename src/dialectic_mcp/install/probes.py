"""Trying a server, a hook and a reviewer's endpoint for real. None of it registers an agent."""

import logging
import subprocess
import tempfile
from collections.abc import Mapping
from http.client import HTTPException
from typing import TextIO
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import anyio
from mcp import Client, MCPError, StdioServerParameters
from mcp.client.stdio import stdio_client

from dialectic_mcp.hosts.host import Host
from dialectic_mcp.install import entries
from dialectic_mcp.machine import launcher

SERVER_SECONDS = 30.0
HOOK_SECONDS = 20.0
ENDPOINT_SECONDS = 5.0
# The hook denies this without asking the database.
_DENIED = "dialectic resume x"


class ProbeFailed(Exception):
    """A probe did not work. The message says what was seen."""


def try_server(argv: list[str], variables: Mapping[str, str]) -> tuple[int, str | None]:
    """Start the server, and return how many tools it lists and any complaint about its database."""
    # The SDK would log a traceback for each line of a broken server's output.
    logging.getLogger("mcp").addHandler(logging.NullHandler())
    parameters = StdioServerParameters(command=argv[0], args=argv[1:], env=dict(variables))
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as errors:
        try:
            tools, fault = anyio.run(_converse, parameters, errors)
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


async def _converse(parameters: StdioServerParameters, errors: TextIO) -> tuple[list[str], str | None]:
    with anyio.fail_after(SERVER_SECONDS):
        async with Client(stdio_client(parameters, errlog=errors)) as client:
            tools = [tool.name for tool in (await client.list_tools()).tools]
            try:
                await client.list_resources()
            except MCPError as error:
                return tools, error.message.partition(": ")[2] or error.message
            return tools, None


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
