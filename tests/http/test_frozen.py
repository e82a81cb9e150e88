"""A process that stops while it holds locks on PostgreSQL."""

import signal
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import httpx2
import psycopg
import pytest

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service import sweeping
from dialectic_mcp.service.agents import tokens
from dialectic_mcp.store import postgres_engine
from dialectic_mcp.store.snapshot import snapshot
from tests.http.replicas import bearer, replica, request, until
from tests.world import LIFTING, World, in_talks, on_probation

DAY = 86400


@pytest.fixture
def db(postgres_url):
    return postgres_url


@contextmanager
def locked(db, name):
    """Hold an agent's row as a frozen check-in does, but for as long as the block lasts."""
    with psycopg.connect(db) as holder:
        holder.execute("SELECT 1 FROM agents WHERE name = %s FOR NO KEY UPDATE", [name])
        yield holder


def blocked_by(db, holder):
    """The server processes that wait for this connection's locks."""
    with psycopg.connect(db) as connection:
        asked = "SELECT pid FROM pg_stat_activity WHERE %s = ANY(pg_blocking_pids(pid))"
        return connection.execute(asked, [holder.info.backend_pid]).fetchall()


def waited_for(db, holder):
    """Whether a call waits for these locks for longer than a sweep, which only tries them."""
    with psycopg.connect(db) as connection:
        asked = (
            "SELECT 1 FROM pg_stat_activity WHERE %s = ANY(pg_blocking_pids(pid)) "
            "AND query_start < now() - interval '0.1 s'"
        )
        return connection.execute(asked, [holder.info.backend_pid]).fetchall()


def under_timed_terms(world):
    return on_probation(world, [*LIFTING, "Check in every 10 minutes for 60 minutes"])[0]


def stored(db, query):
    with psycopg.connect(db) as connection:
        return connection.execute(query).fetchall()


def test_a_locked_review_that_is_due_holds_up_no_stranger_and_is_settled_later(world):
    _, _, session_id = in_talks(world)
    stranger = world.agent("stranger")
    world.later(30 * DAY)
    with locked(world.db, "author"):
        assert stranger.succeed()["verdict"] == "proceed"
        assert stranger.record_finding(summary="The orders table is large")["finding_id"]
        assert stranger.get_session(session_id=session_id)["phase"] == "synthesis"
    assert stranger.get_session(session_id=session_id)["phase"] != "synthesis"


def test_what_is_not_locked_is_settled_beside_what_is(world):
    under_timed_terms(world)
    other, stranger = world.agent("other"), world.agent("stranger")
    other.get_stuck()
    other.thesis()
    world.later(601)
    with locked(world.db, "author"):
        stranger.succeed()
        due = f"SELECT name FROM agents WHERE due_at <= {world.now}"
        assert stored(world.db, f"{due} UNION SELECT id FROM reviews WHERE due_at <= {world.now}") == [
            ("author",)
        ]


def test_an_agent_never_gets_past_its_own_deadline_because_it_was_locked(world):
    author = under_timed_terms(world)
    world.later(601)
    with ThreadPoolExecutor() as threads:
        with locked(world.db, "author") as holder:
            call = threads.submit(author.get_metrics)
            until(lambda: blocked_by(world.db, holder))
        assert call.result()["verdict"] == "pause"


def test_a_use_case_that_locks_a_skipped_thing_sees_it_settled(world):
    under_timed_terms(world)
    world.later(601)

    def breaches(work):
        agent = work.agent("author")
        holder.rollback()
        work.tx.lock(agent)
        return agent.terms_breached

    with locked(world.db, "author") as holder:
        assert world.operator(breaches) == 1


def consenting_under_lapsed_terms(world):
    """Return an agent that has only to accept the terms of "author", its reviewer, whose deadline has come."""
    reviewer, builder = under_timed_terms(world), world.agent("builder")
    builder.get_stuck()
    reviewer.object(session_id=builder.thesis()["session_id"])
    world.later(590)
    reviewer.agree()
    world.later(11)
    return builder


def test_the_consent_of_a_reviewer_whose_locked_terms_have_lapsed_is_void(world):
    builder = consenting_under_lapsed_terms(world)
    with ThreadPoolExecutor() as threads:
        with locked(world.db, "author") as holder:
            accepting = threads.submit(builder.agree)
            until(lambda: accepting.done() or waited_for(world.db, holder))
        accepting.exception()
    session = builder.get_session()
    assert "seat_lost" in [each["move"] for each in session["transcript"]]
    assert session.get("reviewer") != "author"


def test_a_move_whose_own_deadline_stays_locked_is_refused_as_busy(world):
    reviewer, builder = under_timed_terms(world), world.agent("builder")
    builder.get_stuck()
    session_id = builder.thesis()["session_id"]
    world.later(601)
    world.service.database.patience = 0.5
    with locked(world.db, "author"), pytest.raises(Refusal, match="busy"):
        reviewer.object(session_id=session_id)


def test_a_batch_of_locked_reviews_hides_no_other_deadline(world, monkeypatch):
    monkeypatch.setattr(sweeping, "BATCH", 2)
    author, busy = under_timed_terms(world), world.agent("busy")
    for number in range(3):
        busy.request_dialectic_review(issue_description=f"Question {number}")
    world.later(DAY)
    with locked(world.db, "busy"):
        assert author.get_metrics()["verdict"] == "pause"


def test_more_blocked_calls_than_connections_leave_room_for_others(world):
    stuck, stranger = world.agent("stuck"), world.agent("stranger")
    calls = postgres_engine.POOL + 5
    with ThreadPoolExecutor(calls) as threads:
        with locked(world.db, "stuck") as holder:
            waiting = [threads.submit(stuck.succeed) for _ in range(calls)]
            until(lambda: len(blocked_by(world.db, holder)) > 0)
            assert [stranger.succeed()["verdict"] for _ in range(5)] == ["proceed"] * 5
            assert not any(each.done() for each in waiting)
        assert sorted(each.result()["check_ins"] for each in waiting) == list(range(1, calls + 1))


def test_a_transaction_that_the_server_ended_starts_again_and_counts_once(world, monkeypatch):
    monkeypatch.setattr(postgres_engine, "ABANDONED_WRITER", 0.2)
    agent, thawed, attempts = world.agent("agent"), threading.Event(), []

    def freezes_once(work):
        work.tx.lock(work.agent("agent"))
        attempts.append(tokens.add(work, "agent"))
        assert thawed.wait(60)

    with ThreadPoolExecutor() as threads:
        frozen = threads.submit(world.operator, freezes_once)
        until(lambda: attempts)
        assert agent.succeed()["check_ins"] == 1
        thawed.set()
        frozen.result()
    assert (len(attempts), len(world.operator(tokens.listed))) == (2, 1)


def test_an_export_may_wait_for_its_reader(world):
    with snapshot(world.service.database, lambda *_: None) as view:
        setting = view._connection.exec_driver_sql("SHOW idle_in_transaction_session_timeout")
        assert setting.scalar() == "0"


@pytest.mark.skipif(not hasattr(signal, "SIGSTOP"), reason="needs POSIX: stopping a process")
def test_a_frozen_replicas_agent_goes_on_at_another(db):
    with World(db).service as service:
        token = service.write(tokens.add, "agent")

    def check_in(server):
        sent = request("check_in", summary="A step")
        answer = httpx2.post(server.url, json=sent, headers=bearer(token), timeout=60, trust_env=False)
        return answer.json()["result"]["structuredContent"]["check_ins"]

    def freeze_with_the_lock(server):
        """Stop it while it waits for the row, which it then gets. False if that wait had just run out."""
        with locked(db, "agent") as holder:
            late.append(threads.submit(check_in, server))
            until(lambda: blocked_by(db, holder))
            server.process.send_signal(signal.SIGSTOP)
        if not stored(db, "SELECT 1 FROM agents FOR NO KEY UPDATE SKIP LOCKED"):
            return True
        server.process.send_signal(signal.SIGCONT)
        late.pop().result()
        return False

    late = []
    with ThreadPoolExecutor() as threads, replica(db) as frozen, replica(db) as healthy:
        until(lambda: freeze_with_the_lock(frozen))
        count = check_in(healthy)
        frozen.process.send_signal(signal.SIGCONT)
        assert late[0].result() == count + 1
