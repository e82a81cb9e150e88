"""The calls that agents make most, over stdio, against a tool that does nothing."""

import json
import sqlite3
from collections.abc import Awaitable
from contextlib import closing

from benchmarks.lab import Failed, Fields, Lab
from benchmarks.table import Row, compared
from benchmarks.timing import Stopwatch, interleaved
from benchmarks.workload import Workload

NOOP = "no-op tool"


async def check_in(lab: Lab) -> list[Row]:
    work = Workload()
    async with lab.bare() as bare, lab.server("worker") as server:
        jobs = {
            "noop": bare.noop,
            "async": lambda: bare.call("async_noop", summary="Ran the tests of the orders service"),
            "check_in": lambda: server.call("check_in", **work.step()),
        }
        took = await interleaved(jobs, lab.sizes.calls, lab.sizes.warm_up)
        if (await server.call("get_metrics"))["status"] != "active":
            raise Failed("ordinary work paused the agent")
    return [
        compared("`check_in`", took["check_in"], took["noop"], NOOP, 2),
        compared("`check_in`", took["check_in"], took["async"], f"`async` {NOOP}"),
        compared("a durable SQLite commit alone", await _commit(lab), took["noop"], NOOP),
    ]


async def _commit(lab: Lab) -> float:
    """What this disk charges for any write, whatever the product does."""
    with closing(sqlite3.connect(lab.folder / "commit.db", isolation_level=None)) as db:
        db.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; CREATE TABLE rows (body)")

        async def commit() -> None:
            db.execute("INSERT INTO rows VALUES (randomblob(500))")

        return (await interleaved({"commit": commit}, lab.sizes.calls))["commit"]


async def moves(lab: Lab) -> list[Row]:
    work, watch = Workload(), Stopwatch()
    async with lab.bare() as bare, lab.server("author") as author, lab.server("reviewer") as reviewer:

        async def after_a_noop(name: str, move: Awaitable[Fields]) -> Fields:
            await watch.time(NOOP, bare.noop())
            return await watch.time(name, move)

        await reviewer.call("identity")
        for _ in range(lab.sizes.warm_up // 10 + 1):
            await work.review(author, reviewer, after_a_noop)
        watch.milliseconds.clear()
        for _ in range(lab.sizes.reviews):
            await work.review(author, reviewer, after_a_noop)
    took = watch.medians()
    noop = took.pop(NOOP)
    return [compared(f"review move: {name}", each, noop, NOOP, 3) for name, each in took.items()]


async def conditions(lab: Lab) -> list[Row]:
    work = Workload()
    async with lab.bare() as bare, lab.server("worker") as server:

        async def check(texts: list[str]) -> None:
            reply = await server.call("check_conditions", conditions=texts)
            if not reply["ok"]:
                raise Failed(f"a sound condition was refused: {reply['conditions']}")

        jobs = {"noop": bare.noop, "check": lambda: check(work.conditions())}
        took = await interleaved(jobs, lab.sizes.calls, lab.sizes.warm_up)
    return [compared("`check_conditions`, five conditions", took["check"], took["noop"], NOOP, 3)]


async def replies(lab: Lab) -> list[Row]:
    work = Workload()
    async with lab.server("worker") as server:
        listed = (await server.client.list_tools()).tools
        checked_in = [await server.result("check_in", work.step()) for _ in range(20)]
    tools = [tool.model_dump(mode="json", by_alias=True, exclude_none=True) for tool in listed]
    results = [each.model_dump_json(by_alias=True, exclude_none=True) for each in checked_in]
    inputs = [{key: value for key, value in tool.items() if key != "outputSchema"} for tool in tools]
    return [
        _size(f"`tools/list`, {len(tools)} tools, without output schemas", _compact(inputs), 10_000),
        _size("`tools/list` with output schemas", _compact(tools), 42_000),
        _size("longest of 20 `check_in` replies", max(results, key=len), 1000),
    ]


def _compact(tools: list[Fields]) -> str:
    return json.dumps({"tools": tools}, separators=(",", ":"), ensure_ascii=False)


def _size(work: str, text: str, limit: int) -> Row:
    size = len(text.encode())
    return Row(work, f"{size:,} bytes", target=f"under {limit:,} bytes", met=size < limit)
