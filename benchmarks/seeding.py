"""Large databases, made quickly. Each is a sound record that `dialectic verify` accepts.

Check-ins and reviews first go through the real use cases, and are then copied under new hashes.
"""

import os
import shutil
import time
from collections.abc import Awaitable, Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count, cycle, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Table, select

from benchmarks.lab import Fields, Lab
from benchmarks.workload import Workload
from dialectic_mcp.machine.location import locate
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.events.of_findings import Recorded
from dialectic_mcp.rules.knowledge.model import Finding
from dialectic_mcp.server import handlers, tools
from dialectic_mcp.service.agents import callers
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.views import agents as agent_lists
from dialectic_mcp.service.work import Work, new_id
from dialectic_mcp.settings import Settings
from dialectic_mcp.store.chain import link
from dialectic_mcp.store.kinds import AGENT, REVIEW
from dialectic_mcp.store.tables import agents, events, precedent_text, reviews

BATCH = 5000
CACHE_KIB = 400_000
# How many check-ins and how many resolved reviews are real, at most.
REAL_CHECK_INS, REAL_REVIEWS = 500, 90
AUTHORS = 10
# Real reviews all fall in one such span of seconds, so changing a time's first digits moves a copy back.
SPAN = 1000

_seeded_at: dict[Path, float] = {}


@dataclass(frozen=True)
class _Local:
    """An agent that calls the tools within this process."""

    service: Service
    name: str

    async def call(self, tool: str, /, **arguments: Any) -> Fields:
        caller = Caller(self.name, "configured", client="benchmark", cwd="/srv/shop")
        reply = getattr(handlers, tool)(self.service, caller, tools.TOOLS[tool].takes.read(arguments))
        return dict(reply.model_dump(exclude_none=True))


async def copy_check_ins(lab: Lab, db: Path, total: int) -> float:
    """Make a database with so many check-ins of the agent `worker`, and return when they were seeded."""
    return await _copy(lab.seeds / f"{total}-check-ins.db", db, lambda new: check_ins(new, "worker", total))


async def copy_reviews(lab: Lab, db: Path, total: int) -> None:
    """Make a database with so many past reviews. As many of them are escalated whatever its size."""
    escalated = lab.sizes.few_reviews // 10
    await _copy(lab.seeds / f"{total}-reviews.db", db, lambda new: past_reviews(new, total, escalated))


async def _copy(original: Path, db: Path, seed: Callable[[Path], Awaitable[None]]) -> float:
    """Copy a database that is seeded once in a run, and return when its seeding began."""
    if original not in _seeded_at:
        began = time.time()
        await seed(original)
        _seeded_at[original] = began
    shutil.copy(original, db)
    # Otherwise the disk would still be busy with the copy while work is timed.
    os.sync()
    return _seeded_at[original]


async def check_ins(db: Path, agent: str, total: int) -> None:
    """All in the history of one agent: a stretch of real check-ins, repeated."""
    work, real = Workload("history"), min(total, REAL_CHECK_INS)
    with _service(db, count(time.time() - total - 86400, 0.1).__next__) as service:
        for _ in range(real):
            await _Local(service, agent).call("check_in", **work.step())
        with service.database.transaction(write=True) as tx:
            row = tx.connection.execute(select(agents)).one()
            stretch = [
                each for each in _chain(tx.connection, AGENT.stream(row.id)) if each["kind"] == "check_in"
            ]
            # It ends on the stretch's last event, and so in the state that is stored.
            again = islice(cycle(stretch), -total % real, -total % real + total - real)
            later = ({**event, "at": at} for event, at in zip(again, count(service.clock()), strict=False))
            end = {"seq": row.seq, "head": row.head}
            _insert(tx.connection, events, _linked(later, end))
            tx.connection.execute(agents.update().values(end))


async def past_reviews(db: Path, total: int, escalated: int) -> None:
    """`escalated` of them wait for the operator. The others resumed, and their terms were kept."""
    work, span = Workload("reviews"), int(time.time()) // SPAN - 1
    real = min(total - escalated, REAL_REVIEWS)
    with _service(db, count(span * SPAN, 0.01).__next__) as service:
        reviewer = _Local(service, "past-reviewer")
        await reviewer.call("identity")
        for number in range(real):
            await work.review(_Local(service, f"past-author-{number % AUTHORS}"), reviewer)
        with service.database.transaction(write=True) as tx:
            _repeat_reviews(tx.connection, span, total - escalated - real)
        for number in range(escalated):
            author = _Local(service, f"stuck-{number}")
            session_id = await work.thesis(author)
            await work.antithesis(reviewer, session_id)
            await author.call("end_review", session_id=session_id, end="escalate", reasoning=work.prose(1))


def conversations(db: Path, total: int) -> None:
    """Register agents that were seen once, until the database has `total`."""

    def register(work: Work) -> None:
        for number in range(total - agent_lists.count(work, agent_lists.Wanted())):
            callers.resolve(
                work, Caller(f"agent-{number}", "configured", client="benchmark", cwd="/srv/shop")
            )

    with _service(db, time.time) as service:
        service.write(register)


async def findings(db: Path, total: int) -> None:
    """Each has words of its own, and is saved and indexed by the store itself."""
    work, times = Workload("findings"), count(time.time() - total - 86400)
    names = [f"finder-{number}" for number in range(AUTHORS)]

    def record(job: Work, size: int) -> None:
        for author in islice(cycle([job.agent(name) for name in names]), size):
            finding = Finding(new_id(), author.id, author.name, author.root_id, next(times), **work.finding())
            job.tx.log(finding, Recorded(agent=author.name, proof="configured"), finding.at)

    with _service(db, time.time) as service:
        for name in names:
            await _Local(service, name).call("identity")
        for done in range(0, total, BATCH):
            service.write(record, min(BATCH, total - done))


def _service(db: Path, clock: Callable[[], float]) -> Service:
    return Service(Settings(db=locate(str(db))), clock=clock)


def _repeat_reviews(connection: Connection, span: int, copies: int) -> None:
    words = {row.id: row.words for row in connection.execute(select(precedent_text))}
    originals = [
        (row._asdict(), _chain(connection, REVIEW.stream(row.id)))
        for row in connection.execute(select(reviews)).all()
    ]
    for start in range(0, copies, BATCH):
        rows, chains, texts = [], [], []
        for number in range(start, min(start + BATCH, copies)):
            original, chain = originals[number % len(originals)]
            spans_back = (copies - number) // len(originals) + 1
            row, copied = _repeat_review(original, chain, span, spans_back)
            rows.append(row)
            chains += copied
            texts.append({"id": row["id"], "words": words[original["id"]]})
        for table, batch in ((reviews, rows), (events, chains), (precedent_text, texts)):
            _insert(connection, table, batch)


def _repeat_review(
    row: Fields, chain: list[Fields], span: int, spans_back: int
) -> tuple[Fields, list[Fields]]:
    """The same review at an earlier time, under another id and about another pause."""
    swaps = {
        row["id"]: new_id(),
        row["matter"].removeprefix("pause:"): new_id(),
        f'":{span}': f'":{span - spans_back}',
    }

    def changed(text: str) -> str:
        for old, new in swaps.items():
            text = text.replace(old, new)
        return text

    doc = changed(row["doc"])
    review = REVIEW.adapter.validate_json(doc)
    stream, shift = REVIEW.stream(review.id), spans_back * SPAN
    copy = {"id": review.id, "doc": doc, "seq": 0, "head": "", **REVIEW.columns(review)}
    moved = (
        {**each, "stream": stream, "at": each["at"] - shift, "body": changed(each["body"])} for each in chain
    )
    return copy, list(_linked(moved, copy))


def _chain(connection: Connection, stream: str) -> list[Fields]:
    columns = select(events.c.stream, events.c.at, events.c.kind, events.c.body)
    return [
        row._asdict() for row in connection.execute(columns.where(events.c.stream == stream).order_by("seq"))
    ]


def _linked(chain: Iterable[Fields], end: Fields) -> Iterator[Fields]:
    """The events as rows that follow on from the `seq` and `head` in `end`, which it moves along."""
    for event in chain:
        end["seq"] += 1
        end["head"] = link(end["head"], seq=end["seq"], **event)
        yield {**event, "seq": end["seq"], "hash": end["head"]}


def _insert(connection: Connection, table: Table, rows: Iterable[Fields]) -> None:
    """Straight to the driver, with room for the indexes in this connection's cache."""
    connection.exec_driver_sql(f"PRAGMA cache_size = -{CACHE_KIB}")
    left = iter(rows)
    while batch := list(islice(left, BATCH)):
        names = list(batch[0])
        statement = f"INSERT INTO {table.name} ({', '.join(names)}) VALUES ({', '.join('?' * len(names))})"
        connection.exec_driver_sql(statement, list(map(itemgetter(*names), batch)))
