"""Many processes that write to one SQLite file at once."""

import asyncio
import json
import sqlite3
import time
from collections import Counter
from contextlib import closing
from pathlib import Path

from benchmarks.lab import Failed, Lab, Server
from benchmarks.table import Row, compared
from benchmarks.workload import Workload


class _Writes:
    """Check-ins, each with a summary of its own by which to find it again."""

    def __init__(self) -> None:
        self.acknowledged: Counter[str] = Counter()
        self.errors = 0

    async def make(self, server: Server, label: str, total: int) -> None:
        work = Workload(label)
        for number in range(total):
            summary = f"Step {number} of {label}"
            try:
                await server.call("check_in", **{**work.step(), "summary": summary})
                self.acknowledged[summary] += 1
            except Failed:
                self.errors += 1

    async def rate(self, servers: list[Server], label: str, each: int) -> float:
        start = time.perf_counter()
        await asyncio.gather(*(self.make(one, f"{label} {one.pid}", each) for one in servers))
        return len(servers) * each / (time.perf_counter() - start)


async def writers(lab: Lab) -> list[Row]:
    processes, each, writes = lab.sizes.writers, lab.sizes.writes_each, _Writes()
    servers: list[Server] = []
    ready, done = asyncio.Barrier(processes + 1), asyncio.Event()

    async def serve(name: str) -> None:
        async with lab.server(name) as server:
            servers.append(server)
            await writes.make(server, name, 1)
            await ready.wait()
            await done.wait()

    async with asyncio.TaskGroup() as tasks:
        for number in range(processes):
            tasks.create_task(serve(f"writer-{number}"))
        await ready.wait()
        before = await writes.rate(servers[:1], "before", each)
        together = await writes.rate(servers, "together", each)
        after = await writes.rate(servers[:1], "after", each)
        done.set()
    await lab.dialectic("verify", "--db", lab.db)
    stored, sent = _summaries(lab.db), writes.acknowledged
    lost, extra = (sent - stored).total(), (stored - sent).total()
    work = f"{processes} processes on one SQLite file"
    return [
        Row(
            work,
            f"{sent.total():,} writes, {writes.errors} errors, {lost} lost, {extra} extra",
            target="no error, no lost write",
            met=not (writes.errors or lost or extra),
        ),
        compared(f"{work}, throughput", together, (before + after) / 2, "one process", unit="writes/s"),
    ]


def _summaries(db: Path) -> Counter[str]:
    with closing(sqlite3.connect(db)) as connection:
        bodies = connection.execute("SELECT body FROM events WHERE kind = 'check_in'")
        return Counter(json.loads(body)["data"]["summary"] for (body,) in bodies)
