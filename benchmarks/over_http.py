"""What one call costs a replica on PostgreSQL: round trips to the database, and CPU time."""

import statistics
from collections import defaultdict
from collections.abc import Awaitable
from contextlib import closing

from benchmarks import machine, replicas, round_trips
from benchmarks.lab import Failed, Fields, Lab
from benchmarks.replicas import PlainClient
from benchmarks.table import Row, compared
from benchmarks.workload import Workload

MOST_TRIPS = 8
# Calls to one server before the other has its turn.
STRETCH = 20


async def over_http(lab: Lab) -> list[Row]:
    machine.require_proc()
    with replicas.database(lab) as db:
        return [*await _trips(lab, db), *_cpu(lab, db)]


async def _trips(lab: Lab, db: str) -> list[Row]:
    work, trips = Workload(), defaultdict[str, list[int]](list)
    secrets = replicas.issue_tokens(db, ["author", "reviewer"])
    with (
        round_trips.counted(db) as line,
        replicas.replica(lab, line.db) as server,
        closing(PlainClient([server], secrets[0])) as author,
        closing(PlainClient([server], secrets[1])) as reviewer,
    ):

        async def count(name: str, call: Awaitable[Fields]) -> Fields:
            before = line.trips
            reply = await call
            trips[name].append(line.trips - before)
            return reply

        await reviewer.call("identity")
        for _ in range(lab.sizes.warm_up // 10 + 1):
            await work.review(author, reviewer)
        for _ in range(lab.sizes.calls):
            await count("check_in", author.call("check_in", **work.step()))
        for _ in range(lab.sizes.reviews // 5):
            await work.review(author, reviewer, count)
    mean = {name: statistics.mean(each) for name, each in trips.items()}
    check_in = mean.pop("check_in")
    return [
        Row(
            "`check_in` on PostgreSQL",
            f"{check_in:.2f} round trips",
            target=f"at most {MOST_TRIPS}",
            met=check_in <= MOST_TRIPS,
        ),
        *(
            Row(f"review move on PostgreSQL: {name}", f"{each:.2f} round trips")
            for name, each in mean.items()
        ),
    ]


def _cpu(lab: Lab, db: str) -> list[Row]:
    (secret,) = replicas.issue_tokens(db, ["worker"])
    rows, work = [], Workload()
    with replicas.bare_replica(lab) as bare, replicas.replica(lab, db) as server:
        for revision in (replicas.EARLIER_REVISION, replicas.REVISION):
            with (
                closing(PlainClient([bare], secret, revision=revision)) as idle,
                closing(PlainClient([server], secret, revision=revision)) as worker,
            ):
                _take_turns(idle, worker, work, 2 * lab.sizes.warm_up)
                calls = 3 * lab.sizes.calls // STRETCH * STRETCH
                before = {each: machine.cpu_seconds(each.pid) for each in (bare, server)}
                _take_turns(idle, worker, work, calls)
            took = {
                each: (machine.cpu_seconds(each.pid) - was) * 1000 / calls for each, was in before.items()
            }
            name = f"`check_in` on PostgreSQL, the replica's CPU time, MCP {revision}"
            rows.append(compared(name, took[server], took[bare], "no-op tool", 2.4))
    return rows


def _take_turns(idle: PlainClient, worker: PlainClient, work: Workload, calls: int) -> None:
    for _ in range(calls // STRETCH):
        for _ in range(STRETCH):
            idle.noop()
        for _ in range(STRETCH):
            if worker.post("check_in", work.step())["status"] != "active":
                raise Failed("ordinary work paused the agent")
