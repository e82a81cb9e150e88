"""Writers that meet on PostgreSQL."""

import threading
from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from dialectic_mcp.rules.events.of_agents import TermJudged
from dialectic_mcp.store.kinds import AGENT
from tests.world import World


@pytest.fixture
def db(postgres_url):
    return postgres_url


def ids(world, *names):
    return [world.operator(lambda work, name=name: work.agent(name).id) for name in names]


def test_an_author_that_keeps_checking_in_cannot_starve_a_move(world):
    author = World(world.db).agent("author")
    (key,) = ids(world, "author")
    attempts = []

    def move(tx):
        agent = tx.get(AGENT, key)
        try:
            other.execute("SELECT 1 FROM agents WHERE id = %s FOR NO KEY UPDATE NOWAIT", [key])
            author.succeed()
            attempts.append("overtaken")
        except psycopg.errors.LockNotAvailable:
            attempts.append("alone")
        assert len(attempts) < 5
        tx.lock(agent)

    with author.world.service, psycopg.connect(world.db, autocommit=True) as other:
        world.service.database.run(move, write=True)
    assert attempts == ["overtaken", "alone"]


def test_both_sides_of_a_deadlock_get_through_once(world):
    world.agent("one"), world.agent("two")
    keys, both_hold_one = ids(world, "one", "two"), threading.Barrier(2)

    def cross(order):
        meetings = [both_hold_one]

        def job(tx):
            for key in order:
                agent = tx.get(AGENT, key)
                tx.lock(agent)
                if meetings:
                    meetings.pop().wait(30)
                agent.terms_kept += 1
                tx.log(agent, TermJudged(), 0)

        world.service.database.run(job, write=True)

    with ThreadPoolExecutor(2) as threads:
        list(threads.map(cross, [keys, keys[::-1]]))
    assert [world.agent(name).get_metrics()["record"]["kept"] for name in ("one", "two")] == [2, 2]
