"""An agent that waits for a move from another process."""

import asyncio
import statistics
import time

from benchmarks import machine
from benchmarks.footprint import BARE
from benchmarks.lab import Failed, Lab, Server
from benchmarks.table import Row, amount
from benchmarks.workload import Workload

WAKE_MS, IDLE_SHARE = 100, 0.02
# Seconds for a waiter to read the review and fall asleep.
SETTLING = 0.2


async def waiter(lab: Lab) -> list[Row]:
    machine.require_proc()
    work = Workload()
    async with lab.bare() as bare, lab.server("author") as author, lab.server("reviewer") as reviewer:
        await reviewer.call("identity")
        await work.review(author, reviewer)
        # A client compiles a tool's output schema at its first call.
        await author.call("get_session")
        wakes, moves = zip(
            *[await _wake(work, author, reviewer) for _ in range(lab.sizes.wakes)], strict=True
        )
        idle, baseline = await _idle(work, author, bare, lab.sizes.idle_seconds)
    return [
        _woken("median", statistics.median(wakes), statistics.median(moves)),
        _woken(f"slowest of {len(wakes)}", max(wakes), max(moves)),
        Row(
            "an idle waiter",
            f"{idle:.1%} of a core",
            f"{baseline:.1%}, idle {BARE}",
            target=f"under {IDLE_SHARE:.0%}",
            met=idle < IDLE_SHARE,
        ),
    ]


def _woken(which: str, wake: float, move: float) -> Row:
    figures = amount(wake, "ms"), f"{amount(move, 'ms')}, the move itself", wake / move
    return Row(f"a waiter wakes, {which}", *figures, f"within {WAKE_MS} ms", wake <= WAKE_MS)


async def _wake(work: Workload, author: Server, reviewer: Server) -> tuple[float, float]:
    """Milliseconds from sending a move until the waiter has it, and until the mover has its own reply."""
    session_id = await work.thesis(author)

    async def wait() -> float:
        reply = await author.call("get_session", session_id=session_id, wait_seconds=30)
        if reply["phase"] != "synthesis":
            raise Failed("a waiter came back without the move")
        return time.perf_counter()

    waiting = asyncio.create_task(wait())
    # The move falls at any point between two of the waiter's looks.
    await asyncio.sleep(SETTLING + work.random.uniform(0, 0.05))
    sent = time.perf_counter()
    await work.antithesis(reviewer, session_id)
    moved, woken = time.perf_counter(), await waiting
    await work.agree(author, reviewer, session_id)
    return (woken - sent) * 1000, (moved - sent) * 1000


async def _idle(work: Workload, author: Server, bare: Server, seconds: float) -> list[float]:
    """Each server's share of a core over one whole wait in which no move comes."""
    session_id = await work.thesis(author)
    before = {server.pid: machine.cpu_seconds(server.pid) for server in (author, bare)}
    start = time.perf_counter()
    await author.call("get_session", session_id=session_id, wait_seconds=seconds)
    if (waited := time.perf_counter() - start) < seconds:
        raise Failed("a waiter came back early")
    return [(machine.cpu_seconds(pid) - used) / waited for pid, used in before.items()]
