"""What `dialectic wrap` adds to a server, beside a direct connection and, if it is given, FastMCP's proxy."""

import sys
from contextlib import AsyncExitStack
from dataclasses import replace
from functools import partial
from itertools import count
from pathlib import Path

from benchmarks import machine
from benchmarks.lab import Failed, Lab, Server
from benchmarks.table import Row, amount, compared
from benchmarks.timing import Stopwatch, interleaved
from dialectic_mcp.machine import launcher

DIRECT, RELAY, PROXY = "direct", "wrap", "FastMCP's proxy"
MOST_MS_AT_START, MOST_MB = 100, 25
_PROXY = """
import sys
from fastmcp.server import create_proxy
server = {"command": sys.argv[1], "args": sys.argv[2:]}
create_proxy({"mcpServers": {"bare": server}}).run(show_banner=False, log_level="WARNING")
"""


async def wrap(lab: Lab) -> list[Row]:
    machine.require_proc()
    bare = [sys.executable, str(Path(__file__).with_name("bare.py"))]
    relay = [*launcher.command(), "wrap", "bare", "--db", str(lab.db), "--agent", "worker", "--"]
    commands = {DIRECT: bare, RELAY: [*relay, *bare]}
    if lab.fastmcp:
        commands[PROXY] = [str(lab.fastmcp), "-c", _PROXY, *bare]
    sizes, numbers = lab.sizes, count()

    async def call(server: Server) -> None:
        # The same call again and again would be a loop, which the relay ends.
        await server.call("noop", summary=f"Step {next(numbers)}")

    async with AsyncExitStack() as stack:
        judge = await stack.enter_async_context(lab.server("worker"))
        servers = {
            name: await stack.enter_async_context(lab.connected(each)) for name, each in commands.items()
        }
        calls = await interleaved(
            {name: partial(call, each) for name, each in servers.items()}, sizes.calls, sizes.warm_up
        )
        if (await judge.call("get_metrics"))["check_ins"] != sizes.calls + sizes.warm_up:
            raise Failed("the relay did not record one step for each call")
        lists = {
            name: partial(each.client.list_prompts, cache_mode="bypass") for name, each in servers.items()
        }
        others = await interleaved(lists, sizes.calls, sizes.warm_up)
        memory = {name: machine.resident_mib(each.pid) * 2**20 / 1e6 for name, each in servers.items()}
    starts = await _starts(lab, commands)

    rows = []
    for name in list(commands)[1:]:
        ours, later = name == RELAY, starts[name] - starts[DIRECT]
        start = compared(f"{name}, start to the first `tools/list`", starts[name], starts[DIRECT], DIRECT)
        size = Row(f"{name}, resident memory", amount(memory[name], "MB"))
        if ours:
            start = replace(
                start, target=f"at most {MOST_MS_AT_START} ms more", met=later <= MOST_MS_AT_START
            )
            size = replace(size, target=f"at most {MOST_MB} MB", met=memory[name] <= MOST_MB)
        rows += [
            compared(f"{name}, a tool call", calls[name], calls[DIRECT], DIRECT, 4 if ours else None),
            compared(
                f"{name}, any other request", others[name], others[DIRECT], DIRECT, 1.3 if ours else None
            ),
            start,
            size,
        ]
    return rows


async def _starts(lab: Lab, commands: dict[str, list[str]]) -> dict[str, float]:
    watch = Stopwatch()
    for number in range(lab.sizes.starts):
        for name in list(commands)[:: -1 if number % 2 else 1]:
            async with AsyncExitStack() as stack:
                await watch.time(name, stack.enter_async_context(lab.connected(commands[name])))
    return watch.medians()
