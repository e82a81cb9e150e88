"""A scratch folder, and real processes that work in it."""

import os
import subprocess
import sys
from collections.abc import AsyncIterator, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from uuid import uuid4

from mcp import Client, StdioServerParameters
from mcp.types import CallToolResult, TextContent

from benchmarks.sizes import Sizes
from dialectic_mcp.machine import launcher

Fields = dict[str, Any]

CONFIG = '[gate]\nhigh_stakes = ["git push*--force*", "terraform apply*", "rm -rf /*"]\n'


class Failed(Exception):
    """The work went wrong, so its time would mean nothing."""


@dataclass(frozen=True)
class Server:
    client: Client
    pid: int

    async def result(self, tool: str, arguments: Fields) -> CallToolResult:
        result = await self.client.call_tool(tool, arguments, read_timeout_seconds=120)
        if result.is_error:
            text = "".join(block.text for block in result.content if isinstance(block, TextContent))
            raise Failed(f"{tool}: {text}")
        return result

    async def call(self, tool: str, /, **arguments: Any) -> Fields:
        fields: Fields = (await self.result(tool, arguments)).structured_content
        return fields

    async def noop(self) -> Fields:
        return await self.call("noop", summary="Ran the tests of the orders service")


@dataclass
class Lab:
    """The folder and sizes of one benchmark, and the inputs that the command line gave."""

    folder: Path
    # Where seeded databases are kept for the whole run.
    seeds: Path
    sizes: Sizes
    postgres: str | None = None
    traces: Path | None = None
    conditions: Sequence[Path] = ()
    transcripts: Path | None = None
    commands: Path | None = None
    peer: Path | None = None
    fastmcp: Path | None = None

    def __post_init__(self) -> None:
        self.db = self.folder / "dialectic.db"
        config = self.folder / "config.toml"
        config.write_text(CONFIG)
        # None of the user's own settings, and bytecode is cached as it is in an installed package.
        dropped = ("DIALECTIC_", "PYTHONDONTWRITEBYTECODE")
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(dropped)}
        self.env["DIALECTIC_CONFIG"] = str(config)
        self.env["XDG_DATA_HOME"] = str(self.folder / "data")

    def bare(self) -> AbstractAsyncContextManager[Server]:
        return self.connected([sys.executable, str(Path(__file__).with_name("bare.py"))])

    def server(self, agent: str, db: Path | None = None) -> AbstractAsyncContextManager[Server]:
        return self.connected([*launcher.command(), "serve", "--db", str(db or self.db), "--agent", agent])

    async def dialectic(self, *arguments: str | Path, stdin: str = "") -> str:
        return await self.run(*launcher.command(), *arguments, stdin=stdin)

    async def run(self, *command: str | Path, stdin: str = "") -> str:
        """What a command prints. It blocks, since the event loop would add its own delay to a short one."""
        done = subprocess.run(command, input=stdin, capture_output=True, text=True, env=self.env, check=False)
        if done.returncode:
            raise Failed(f"{' '.join(map(str, command[1:]))}: {done.stderr or done.stdout}")
        return done.stdout

    @asynccontextmanager
    async def connected(self, command: list[str]) -> AsyncIterator[Server]:
        """A server that has listed its tools. The SDK keeps the process id to itself, so a shell notes it."""
        note = self.folder / f"{uuid4().hex}.pid"
        arguments = ["-c", 'echo $$ > "$0"; exec "$@"', str(note), *command]
        server = StdioServerParameters(command="sh", args=arguments, env=self.env)
        # Checking a reply against its schema is the client's cost, no part of the server's.
        async with Client(server, validate_tool_results=False) as client:
            await client.list_tools()
            yield Server(client, int(note.read_text()))
