"""Real server processes, real MCP clients and the real command line."""

import os
import subprocess
import sys
from contextlib import asynccontextmanager
from pathlib import Path

from mcp import Client, StdioServerParameters

DIALECTIC = [sys.executable, "-m", "dialectic_mcp"]
# For a hook that is to answer as it does when it has time. -P keeps tests/http from hiding Python's own.
UNHURRIED = [sys.executable, "-P", str(Path(__file__).with_name("unhurried.py"))]


def dialectic(*arguments, **options):
    """Run a command to its end."""
    command = [*(UNHURRIED if "hook" in arguments else DIALECTIC), *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=120, check=False, **options)


class Session:
    """`await session.check_in(...)` gives the reply's fields; `refused` gives the text of an error."""

    def __init__(self, client):
        self.client = client

    def __getattr__(self, tool):
        async def call(**arguments):
            result = await self.client.call_tool(tool, arguments)
            assert not result.is_error, result.content[0].text
            return result.structured_content

        return call

    async def refused(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.structured_content
        assert result.structured_content is None
        return result.content[0].text


@asynccontextmanager
async def stdio_session(db, *arguments, env=None, **options):
    parameters = StdioServerParameters(
        command=DIALECTIC[0],
        args=[*DIALECTIC[1:], "serve", "--db", str(db), *map(str, arguments)],
        env={**os.environ, **(env or {})},
    )
    async with Client(parameters, **options) as client:
        yield Session(client)
