"""Waiters, and the watcher that wakes them."""

import asyncio
import json
import threading
import uuid

import psycopg
import pytest

from dialectic_mcp.server.http import application
from dialectic_mcp.server.http_names import Names
from dialectic_mcp.server.runtime import Runtime
from dialectic_mcp.server.waiting import Waiters
from dialectic_mcp.service.agents import tokens
from dialectic_mcp.service.reviews import sessions
from dialectic_mcp.store import agent_queries, watch
from tests.http.replicas import bearer, call, in_process, request, until
from tests.world import World

pytestmark = pytest.mark.anyio


def waiting_review(world):
    author, reviewer = world.agent("author"), world.agent("reviewer")
    author.get_stuck()
    review = author.thesis()["session_id"]
    return review, world.service.read(sessions.get_session, author.caller, review).version, reviewer


async def test_more_waiters_than_threads_or_connections_starve_no_call(world):
    review, _, reviewer = waiting_review(world)
    author, other = world.operator(tokens.add, "author"), world.operator(tokens.add, "other")
    async with in_process(world) as http, asyncio.timeout(45):
        waits = asyncio.gather(*(call(http, author, "get_session", wait_seconds=50) for _ in range(60)))
        while len(world.service.watcher._waiters.get(review, ())) < 60:
            await asyncio.sleep(0.02)
        assert (await call(http, other, "check_in", summary="A step"))["verdict"] == "proceed"
        assert not waits.done()
        reviewer.object()
        assert {each["phase"] for each in await waits} == {"synthesis"}
    assert not world.service.watcher._waiters


def test_a_change_just_before_the_wait_is_not_missed(world, monkeypatch):
    monkeypatch.setattr(watch, "RECHECK_SECONDS", 3600)
    review, version, reviewer = waiting_review(world)
    early, late, never = threading.Event(), threading.Event(), threading.Event()
    watching = world.service.watcher.watching
    with watching(review, version + 100, never.set), watching(review, version, early.set):
        reviewer.object()
        assert early.wait(30)
        with watching(review, version, late.set):
            assert late.wait(30)
    assert not never.is_set()


def test_the_watcher_listens_again_after_losing_every_connection(postgres_url, monkeypatch):
    monkeypatch.setattr(watch, "RECHECK_SECONDS", 3600)
    name, woken = uuid.uuid4().hex, threading.Event()
    world = World(f"{postgres_url}&application_name={name}")
    review, version, reviewer = waiting_review(world)
    with (
        world.service,
        psycopg.connect(postgres_url, autocommit=True) as admin,
        world.service.watcher.watching(review, version, woken.set),
    ):
        ours = "FROM pg_stat_activity WHERE application_name = %s"
        until(lambda: admin.execute(f"SELECT 1 {ours} AND query ~ 'reviews.id IN'", [name]).fetchone())
        admin.execute(f"SELECT pg_terminate_backend(pid, 5000) {ours}", [name])
        reviewer.object()
        assert woken.wait(30)


async def test_a_waiter_whose_client_hangs_up_is_dropped(world):
    review, _, _ = waiting_review(world)
    token, gone = world.operator(tokens.add, "author"), asyncio.Event()
    body = json.dumps(request("get_session", wait_seconds=50)).encode()
    messages = [{"type": "http.request", "body": body}]
    headers = bearer(token) | {"Host": "localhost", "Content-Type": "application/json", "Accept": "*/*"}
    scope = {"type": "http", "method": "POST", "path": "/mcp", "query_string": b""}
    scope["headers"] = [(name.lower().encode(), value.encode()) for name, value in headers.items()]

    async def receive():
        if messages:
            return messages.pop()
        await gone.wait()
        return {"type": "http.disconnect"}

    async def send(_):
        pass

    runtime = Runtime(world.service.settings, world.service)
    async with application(runtime, Names([]), Waiters()) as gate, asyncio.timeout(40):
        waiting = asyncio.create_task(gate(scope, receive, send))
        while review not in world.service.watcher._waiters:
            await asyncio.sleep(0.02)
        gone.set()
        await waiting
    assert not world.service.watcher._waiters


async def test_a_token_that_is_revoked_during_a_wait_hears_no_more(world):
    review, _, reviewer = waiting_review(world)
    token, sent = world.operator(tokens.add, "author"), request("get_session", wait_seconds=50)
    async with in_process(world) as http, asyncio.timeout(45):
        waiting = asyncio.create_task(http.post("/mcp", json=sent, headers=bearer(token)))
        while review not in world.service.watcher._waiters:
            await asyncio.sleep(0.02)
        world.operator(tokens.revoke, "author")
        reviewer.object()
        assert (await waiting).status_code == 401
    # Otherwise seats would be kept open for it.
    assert (
        world.operator(lambda work: agent_queries.by_name(work.tx, "author")[1].known_by) == "revoked_token"
    )
