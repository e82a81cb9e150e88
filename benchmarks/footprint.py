"""What a server costs to start and to keep, against a server of the SDK alone."""

import asyncio
from collections.abc import Awaitable
from contextlib import AsyncExitStack

from benchmarks import machine
from benchmarks.lab import Fields, Lab, Server
from benchmarks.table import Row, compared
from benchmarks.timing import Stopwatch
from benchmarks.workload import Workload

BARE = "bare SDK server"
# Growth of up to this ratio counts as flat.
FLAT = 1.05
# Calls under way at once in the long run, so that the client and the server each have work.
AT_ONCE = 3


async def start(lab: Lab) -> list[Row]:
    watch, servers = Stopwatch(), [(BARE, lab.bare), ("dialectic", lambda: lab.server("worker"))]
    for number in range(lab.sizes.starts):
        for name, server in servers[:: -1 if number % 2 else 1]:
            async with AsyncExitStack() as stack:
                await watch.time(name, stack.enter_async_context(server()))
    took = watch.medians()
    return [compared("start to the first `tools/list`", took["dialectic"], took[BARE], BARE, 1.3)]


async def memory(lab: Lab) -> list[Row]:
    machine.require_proc()
    async with lab.bare() as bare, lab.server("worker") as server:
        await _use_everything(lab, server)
        work = Workload()
        for number in range(lab.sizes.calls_before_memory):
            await _everyday_call(work, server, number)
            await bare.noop()
        used, baseline = machine.resident_mib(server.pid), machine.resident_mib(bare.pid)
    return [compared("resident memory after use", used, baseline, BARE, 1.5, "MiB")]


async def growth(lab: Lab) -> list[Row]:
    machine.require_proc()
    calls, work = lab.sizes.calls_for_growth, Workload()
    early = calls // 10
    async with lab.server("worker") as server:
        await _use_everything(lab, server)
        await _keep_calling(work, server, range(early))
        before = machine.resident_mib(server.pid)
        await _keep_calling(work, server, range(early, calls))
        after = machine.resident_mib(server.pid)
    return [
        compared(f"resident memory after {calls:,} calls", after, before, f"after {early:,}", FLAT, "MiB")
    ]


async def _use_everything(lab: Lab, server: Server) -> None:
    """Have the server create its database, and load all that it loads late."""
    work = Workload("first")
    await server.call("identity")
    async with lab.server("peer") as peer:
        await peer.call("identity")
        await work.review(server, peer)
        await work.review(peer, server)
    await server.call("get_session")
    await server.call("list_sessions", status="all")
    await server.call("check_conditions", conditions=["S < 0.001 within 1 check-in", "I will be careful"])
    for event in ("PreToolUse", "PostToolUse"):
        await lab.dialectic("hook", "--db", lab.db, "--agent", "observed", stdin=work.hook_event(event))


async def _keep_calling(work: Workload, server: Server, numbers: range) -> None:
    left = iter(numbers)

    async def call() -> None:
        for number in left:
            await _everyday_call(work, server, number)

    async with asyncio.TaskGroup() as tasks:
        for _ in range(AT_ONCE):
            tasks.create_task(call())


def _everyday_call(work: Workload, server: Server, number: int) -> Awaitable[Fields]:
    match number % 100:
        case 0:
            return server.call("record_finding", **work.finding())
        case 1:
            return server.call("search_findings", query=work.short_query())
        case 2 | 3:
            return server.call("check_conditions", conditions=work.conditions())
        case 4:
            return server.call("get_metrics")
    return server.call("check_in", **work.step())
