"""A fleet on two replicas and PostgreSQL, all on loopback.

Half of the agents get stuck, are paused and state a thesis, while the other half race for the seats.
Then they change places. No agent rests between calls, and each call goes to the other replica.
"""

import random
import statistics
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass, field

import psycopg

from benchmarks import replicas
from benchmarks.lab import Failed, Lab
from benchmarks.replicas import PlainClient
from benchmarks.table import Row, amount

SECONDS = 420
# On a slow machine a seat would otherwise pass to the evidence reviewer before its peer gets there.
CONFIG = f"[review]\npeer_wait = {SECONDS}\n"


@dataclass
class Tally:
    give_up: float
    # Of the calls that do not wait for another agent.
    seconds: list[float] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


class Agent:
    def __init__(self, number, client, tally):
        self.client, self.tally, self.random = client, tally, random.Random(number)
        self.calls = 0

    def call(self, tool, **arguments):
        if time.monotonic() > self.tally.give_up:
            raise Failed("out of time")
        self.calls += 1
        start = time.perf_counter()
        try:
            return self.client.post(tool, arguments)
        finally:
            if "wait_seconds" not in arguments:
                self.tally.seconds.append(time.perf_counter() - start)

    def await_turn(self, session_id, role):
        while True:
            review = self.call("get_session", session_id=session_id, wait_seconds=20)
            if review["whose_move"] in (role, "either", "nobody", "operator"):
                return review

    def agree(self, session_id, role, reasoning):
        self.call("submit_synthesis", session_id=session_id, reasoning=reasoning, agrees=True)
        if self.await_turn(session_id, role).get("outcome") != "resume":
            raise Failed("a review did not end in resume")

    def author(self, theses):
        try:
            session_id = self.get_stuck()
        finally:
            theses.release()
        self.await_turn(session_id, "author")
        self.agree(session_id, "author", "The lock's holder is idle, so no job is live")
        for step in range(5):
            self.call("check_in", summary=f"Migrated table {step}", outcome="success", exit_code=0)

    def get_stuck(self):
        for _ in range(5):
            reply = self.call("check_in", summary="make migrate", outcome="failure", exit_code=1)
            if reply["verdict"] == "pause":
                return self.call(
                    "submit_thesis",
                    reasoning="I retried the same migration. I will release the lock first.",
                    root_cause="A stale session holds the lock on the orders table",
                    proposed_conditions=reply["suggested_conditions"],
                )["session_id"]
        raise Failed("five identical failures did not pause an agent")

    def review(self, theses):
        theses.acquire()
        self.agree(self.take_a_seat(), "reviewer", "These terms would show that the cause is gone")

    def take_a_seat(self):
        while seats := self.call("list_sessions", status="needs_reviewer")["sessions"]:
            session_id = self.random.choice(seats)["session_id"]
            try:
                self.call(
                    "submit_antithesis",
                    session_id=session_id,
                    reasoning="The record shows one migration failing again and again",
                    concerns=["The lock may come from a live job"],
                )
                return session_id
            except Failed as refusal:
                if not str(refusal).startswith("not_eligible: the seat"):
                    raise
        raise Failed("a thesis had no open seat")


async def fleet(lab: Lab) -> list[Row]:
    tally = Tally(time.monotonic() + SECONDS)
    with replicas.database(lab) as db:
        calls, seconds = _review_each_other(lab, db, tally)
        with psycopg.connect(db) as connection:
            reviews, ended = connection.execute("SELECT count(*), count(resolved_at) FROM reviews").fetchone()
        work = f"{lab.sizes.agents} agents, two replicas, PostgreSQL {replicas.postgres_version(db)}"
    rate, noop_rate = sum(calls) / seconds, sum(calls) / _call_noops(lab, calls)
    percentiles = statistics.quantiles(tally.seconds, n=100, method="inclusive")
    p50, p99 = (amount(percentiles[each] * 1000, "ms") for each in (49, 98))
    errors = "".join(f"; {times} of them: {text}" for text, times in Counter(tally.errors).most_common(3))
    return [
        Row(
            work,
            f"{len(tally.errors)} errors, {ended} of {reviews} reviews ended{errors}",
            target="no error, every review ends",
            met=not tally.errors and ended == reviews == lab.sizes.agents,
        ),
        Row(
            f"{work}, throughput",
            f"{amount(rate, 'calls/s')}, p50 {p50}, p99 {p99}",
            f"{amount(noop_rate, 'calls/s')}, as many no-ops",
            rate / noop_rate,
        ),
    ]


def _review_each_other(lab, db, tally):
    """Return how many calls each agent made, and how many seconds that took."""
    secrets = replicas.issue_tokens(db, [f"agent-{number}" for number in range(lab.sizes.agents)])
    with ExitStack() as stack:
        servers = [stack.enter_context(replicas.replica(lab, db, CONFIG)) for _ in range(2)]
        agents = []
        for number, secret in enumerate(secrets):
            client = stack.enter_context(closing(PlainClient(servers, secret, number)))
            client.post("identity", {})
            agents.append(Agent(number, client, tally))
        start = time.perf_counter()
        _wave(agents[::2], agents[1::2], tally)
        _wave(agents[1::2], agents[::2], tally)
        return [agent.calls for agent in agents], time.perf_counter() - start


def _call_noops(lab, calls):
    """Have as many clients make as many calls each to two bare servers, and return the seconds."""

    def call(client, times):
        for _ in range(times):
            client.noop()

    with ExitStack() as stack:
        servers = [stack.enter_context(replicas.bare_replica(lab)) for _ in range(2)]
        clients = [stack.enter_context(closing(PlainClient(servers, "none", n))) for n in range(len(calls))]
        for client in clients:
            client.noop()
        start = time.perf_counter()
        with ThreadPoolExecutor(len(clients)) as threads:
            list(threads.map(call, clients, calls))
        return time.perf_counter() - start


def _wave(authors, reviewers, tally):
    theses = threading.Semaphore(0)

    def play(part):
        try:
            part(theses)
        except Failed as error:
            tally.errors.append(str(error))

    parts = [agent.author for agent in authors] + [agent.review for agent in reviewers]
    with ThreadPoolExecutor(len(parts)) as threads:
        list(threads.map(play, parts))
