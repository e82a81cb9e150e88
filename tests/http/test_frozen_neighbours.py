"""What a healthy replica does in the background, while a frozen one holds locks on PostgreSQL."""

import asyncio
from contextlib import ExitStack

import anyio
import psycopg
import pytest

from dialectic_mcp.reviewers import worker
from dialectic_mcp.server import waiting
from dialectic_mcp.service.agents import tokens
from dialectic_mcp.service.notices import contents, outbox
from tests.http.replicas import call, in_process
from tests.http.test_frozen import locked, waited_for
from tests.notify.desks import Announcer, Desk, escalate
from tests.reviewers import models
from tests.reviewers.models import until

pytestmark = pytest.mark.anyio


@pytest.fixture
def db(postgres_url):
    return postgres_url


def thesis_of(world, name):
    author = world.agent(name)
    author.get_stuck()
    return author.thesis()["session_id"]


async def test_a_waiter_that_meets_a_lock_keeps_no_other_from_waking(world, monkeypatch):
    monkeypatch.setattr(waiting, "READERS", 1)
    reviewer = world.agent("reviewer")
    reviews = {name: thesis_of(world, name) for name in ("stuck", "stranger")}
    secrets = {name: world.operator(tokens.add, name) for name in reviews}
    world.service.database.patience = 120
    async with in_process(world) as http:
        waits = {
            name: asyncio.create_task(call(http, secret, "get_session", wait_seconds=50))
            for name, secret in secrets.items()
        }
        await until(lambda: len(world.service.watcher._waiters) == 2)
        world.later(10)
        with psycopg.connect(world.db) as holder:
            # A check-in holds this row from its second round trip on.
            holder.execute(
                "SELECT 1 FROM presence JOIN agents ON id = agent_id WHERE name = 'stuck' FOR UPDATE OF presence"
            )
            reviewer.object(session_id=reviews["stuck"])
            await until(lambda: waited_for(world.db, holder))
            reviewer.object(session_id=reviews["stranger"])
            await asyncio.wait([waits["stranger"]], timeout=20)
            assert (waits["stranger"].done(), waits["stuck"].done()) == (True, False)
        assert [(await each)["phase"] for each in waits.values()] == ["synthesis"] * 2


async def test_locked_authors_keep_the_model_from_no_other(make_world, monkeypatch):
    monkeypatch.setattr(worker, "CALLS_AT_ONCE", 1)
    monkeypatch.setattr(worker, "POLL_SECONDS", 0.02)
    with models.serving() as endpoint, ExitStack() as frozen:
        endpoint.replies = [models.answer(), models.answer()]
        world = make_world(reviewer=endpoint.settings)
        world.service.database.patience = 120
        stuck, stranger = thesis_of(world, "stuck"), thesis_of(world, "stranger")
        reader = world.agent("reader")
        frozen.enter_context(locked(world.db, "stuck"))
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(worker.work, lambda: world.service)
            with frozen:
                await until(lambda: models.by_model(reader.get_session(session_id=stranger)))
            await until(lambda: models.by_model(reader.get_session(session_id=stuck)))
            tasks.cancel_scope.cancel()


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)


def test_a_locked_target_stops_no_look_and_gets_its_notice_later(make_world, desk):
    world = make_world(notify={"command": desk.command})
    announce = Announcer(world)
    announce()
    escalate(world.agent("builder"))
    with psycopg.connect(world.db) as holder:
        holder.execute("SELECT 1 FROM notice_targets FOR UPDATE")
        # The same thread renews the leases, so it must come back.
        announce()
    announce()
    assert desk.needs == ["decide"]


def test_a_courier_that_thaws_does_not_send_what_another_has_sent(make_world, desk, monkeypatch):
    frozen, healthy = (make_world(notify={"command": desk.command}) for _ in range(2))
    escalate(frozen.agent("builder"))
    item_for = contents.item_for

    def freezes(work, notice):
        monkeypatch.setattr(contents, "item_for", item_for)
        frozen.later(outbox.LEASE_SECONDS + 1)
        healthy.now = frozen.now
        other = Announcer(healthy)
        other.look()
        for courier in other.notifier._couriers:
            courier.join()
        return item_for(work, notice)

    monkeypatch.setattr(contents, "item_for", freezes)
    Announcer(frozen)()
    assert desk.needs == ["decide"]
