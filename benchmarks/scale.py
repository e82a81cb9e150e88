"""Work on a large database."""

import json
from functools import partial

from benchmarks import seeding
from benchmarks.calls import NOOP
from benchmarks.lab import Failed, Lab
from benchmarks.table import Row, compared
from benchmarks.timing import interleaved
from benchmarks.workload import Workload


async def history(lab: Lab) -> list[Row]:
    stored, first, second = lab.sizes.stored_check_ins, Workload(), Workload()
    await seeding.copy_check_ins(lab, lab.db, stored)
    async with lab.server("worker") as full, lab.server("worker", lab.folder / "empty.db") as empty:
        jobs = {
            "full": lambda: full.call("check_in", **first.step()),
            "empty": lambda: empty.call("check_in", **second.step()),
        }
        took = await interleaved(jobs, lab.sizes.calls, lab.sizes.warm_up)
    return [compared(f"`check_in`, {stored:,} stored", took["full"], took["empty"], "empty database", 1.2)]


async def findings(lab: Lab) -> list[Row]:
    stored, work = lab.sizes.stored_findings, Workload()
    await seeding.past_reviews(lab.db, stored // 50, escalated=0)
    await seeding.findings(lab.db, stored)
    async with lab.bare() as bare, lab.server("worker") as server:

        async def search(query: str) -> None:
            if not (await server.call("search_findings", query=query))["findings"]:
                raise Failed(f"a search for {query!r} found nothing")

        jobs = {
            NOOP: bare.noop,
            "`search_findings`, 3 words": lambda: search(work.short_query()),
            "`search_findings`, 100 common words": lambda: search(work.long_query()),
            "`record_finding`": lambda: server.call("record_finding", **work.finding()),
        }
        took = await interleaved(jobs, lab.sizes.searches, lab.sizes.warm_up // 10)
    timed = [name for name in jobs if name != NOOP]
    return [compared(f"{name}, {stored:,} findings", took[name], took[NOOP], NOOP, 10) for name in timed]


async def lists(lab: Lab) -> list[Row]:
    few, many = lab.sizes.few_reviews, lab.sizes.many_reviews
    databases, escalated = {size: lab.folder / f"{size}.db" for size in (few, many)}, few // 10
    for size, db in databases.items():
        await seeding.copy_reviews(lab, db, size)
    seeding.conversations(databases[few], few)
    seeding.conversations(databases[many], lab.sizes.many_agents)
    if len(json.loads(await lab.dialectic("inbox", "--json", "--db", databases[many]))) != escalated:
        raise Failed("the inbox does not hold the escalated reviews")
    rows = []
    # Each command, what it looks through and how many of those, and the highest ratio. `stats` reads them all.
    for command, things, count, most in (
        ("sessions", "reviews", many, 1.5),
        ("inbox", "reviews", many, 1.5),
        ("stats", "reviews", many, 3),
        ("agents", "agents", lab.sizes.many_agents, 1.5),
    ):
        jobs = {str(size): partial(lab.dialectic, command, "--db", db) for size, db in databases.items()}
        took = await interleaved(jobs, lab.sizes.commands)
        work = f"`dialectic {command}`, {count:,} {things}"
        rows.append(compared(work, took[str(many)], took[str(few)], f"{few:,} {things}", most))
    return rows
