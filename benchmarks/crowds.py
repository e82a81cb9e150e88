"""Many writers at once: processes on one SQLite file, and a fleet on PostgreSQL."""

import asyncio
import json
import sqlite3
import subprocess
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from benchmarks.lab import Failed, Lab, Server
from benchmarks.table import Row, Skipped, amount, compared
from benchmarks.workload import Workload

POSTGRES = Path(__file__).parent.parent / ".ci" / "postgres"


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


async def fleet(lab: Lab) -> list[Row]:
    from benchmarks.fleet import run

    with nullcontext(lab.postgres) if lab.postgres else _throwaway_postgres() as url:
        found, version = run(url, agents=lab.sizes.agents), _version(url)
    work = f"{lab.sizes.agents} agents, two replicas, PostgreSQL {version}"
    errors, reviews, ended = found["errors"], found["reviews"], found["reviews_ended"]
    latency = f"p50 {amount(found['p50_ms'], 'ms')}, p99 {amount(found['p99_ms'], 'ms')}"
    return [
        Row(
            work,
            f"{errors} errors, {ended} of {reviews} reviews ended",
            target="no error, every review ends",
            met=errors == 0 and ended == reviews > 0,
        ),
        Row(f"{work}, throughput", f"{amount(found['throughput'], 'calls/s')}, {latency}"),
    ]


def _version(url: str) -> str:
    import psycopg

    with psycopg.connect(url) as connection:
        return "{}.{}".format(*divmod(connection.info.server_version, 10_000))


@contextmanager
def _throwaway_postgres() -> Iterator[str]:
    """In a folder of its own, since under root it runs as another user."""
    with tempfile.TemporaryDirectory(prefix="dialectic-bench-") as folder:
        try:
            started = _postgres("start", folder)
            if started.returncode:
                raise Skipped("no PostgreSQL server would start; install one, or give --postgres URL")
            yield started.stdout.strip()
        finally:
            _postgres("stop", folder)


def _postgres(action: str, folder: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(["bash", POSTGRES, action, folder], stdout=subprocess.PIPE, text=True, check=False)
