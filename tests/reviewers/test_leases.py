"""Only one process asks the model for a move, and a late answer changes nothing."""

import threading
from concurrent.futures import ThreadPoolExecutor

import anyio
import pytest

from dialectic_mcp.reviewers import turn, worker
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.review.moves import Antithesis
from dialectic_mcp.server.runtime import Runtime
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.reviews import model_turns
from tests.reviewers.models import Handler, answer, by_model, entries, let_model_move, stuck_author, until

MOVES = [Antithesis("The record shows three failures")]


@pytest.fixture
def world(make_world, endpoint, monkeypatch):
    monkeypatch.setattr(worker, "POLL_SECONDS", 0.02)
    monkeypatch.setattr(turn, "HEARTBEAT_SECONDS", 0.02)
    return make_world(reviewer=endpoint.settings)


def claim(world, review_id):
    return world.service.write(model_turns.claim, review_id, 6)


def test_one_of_many_wins_the_claim(world):
    review_id = stuck_author(world).get_session()["session_id"]
    with ThreadPoolExecutor(6) as pool:
        assert sum(map(bool, pool.map(lambda _: claim(world, review_id), range(6)))) == 1
    assert world.service.read(model_turns.due) == []


def test_a_heartbeat_keeps_the_lease_and_silence_loses_it(world):
    author = stuck_author(world)
    review_id = author.get_session()["session_id"]
    first = claim(world, review_id)
    world.later(5)
    assert world.service.write(model_turns.keep, first, 6)
    world.later(5)
    assert claim(world, review_id) is None
    world.later(2)
    second = claim(world, review_id)

    before = world.dump()
    assert not world.service.write(model_turns.keep, first, 6)
    world.service.write(model_turns.play, first, MOVES, "judge", None)
    world.service.write(model_turns.fail, first, "judge", "timeout: Too slow.")
    world.service.write(model_turns.give_up, first)
    assert world.dump() == before

    world.service.write(model_turns.play, second, MOVES, "other judge", None)
    assert author.get_session()["reviewer"] == "other judge"


@pytest.mark.parametrize("late", [answer(), (500, "")])
def test_an_answer_to_a_review_that_moved_on_is_dropped(world, endpoint, monkeypatch, late):
    monkeypatch.setattr(turn, "HEARTBEAT_SECONDS", 60)
    author = stuck_author(world)
    review_id = author.get_session()["session_id"]
    endpoint.replies = [lambda _: world.operator(deciding.decide, review_id, "block", "Stop") and late]
    let_model_move(world)
    assert author.get_session(session_id=review_id)["transcript"][-1]["move"] == "decision"


def test_a_call_that_is_no_longer_wanted_is_cut_off(world, endpoint):
    author = stuck_author(world)
    review_id = author.get_session()["session_id"]
    endpoint.replies = [lambda handler: author.end_review(end="withdraw") and handler.hang()]
    let_model_move(world)
    assert not entries(author.get_session(session_id=review_id), "reviewer_failed")


def test_a_busy_database_costs_no_second_call(world, endpoint, monkeypatch):
    author, write, troubles = stuck_author(world), world.service.write, [Refusal("busy", "Try again.")]

    def busy_once(use_case, *args, **kwargs):
        if use_case is model_turns.play and troubles:
            raise troubles.pop()
        return write(use_case, *args, **kwargs)

    monkeypatch.setattr(world.service, "write", busy_once)
    endpoint.replies = [answer()]
    let_model_move(world)
    assert (troubles, by_model(author.get_session())) == ([], ["antithesis", "synthesis"])


@pytest.mark.anyio
async def test_a_deadline_alone_sets_the_model_going(world, endpoint):
    world.agent("idle peer")
    author = world.agent("author")
    author.get_stuck()
    assert "reviewer_kind" not in author.thesis()
    endpoint.replies = [answer()]
    async with anyio.create_task_group() as tasks:
        tasks.start_soon(worker.work, lambda: world.service)
        world.later(121)
        await until(lambda: endpoint.requests)
        await until(lambda: by_model(author.get_session()))
        tasks.cancel_scope.cancel()


@pytest.mark.anyio
async def test_a_slow_answer_holds_up_no_other_review(world, endpoint):
    author = stuck_author(world)
    slow = author.get_session()["session_id"]
    endpoint.replies = [Handler.hang, answer()]
    runtime = Runtime(world.service.settings, world.service)
    async with runtime.running():
        runtime.tools_listed.set()
        await until(lambda: endpoint.requests)
        other = author.request_dialectic_review(
            action="rm -r old", reasoning="Unused", root_cause="Old build"
        )
        await until(lambda: by_model(author.get_session(session_id=other["session_id"])))

    # Stopping is no failure of the model, and frees the move at once.
    assert author.get_session(session_id=slow)["reviewer_kind"] == "model"
    assert world.service.read(model_turns.due) == [slow]


@pytest.mark.anyio
async def test_with_no_model_nothing_runs(make_world, monkeypatch):
    started = threading.Event()
    monkeypatch.setattr(worker, "work", lambda _: started.set())
    service = make_world().service
    runtime = Runtime(service.settings, service)
    async with runtime.running():
        runtime.tools_listed.set()
        await anyio.sleep(0.2)
    assert not started.is_set()
