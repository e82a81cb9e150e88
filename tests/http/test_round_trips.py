"""What a call sends to PostgreSQL, directly and through PgBouncer."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

import psycopg
import pytest
from sqlalchemy import make_url, text

from benchmarks.round_trips import counted
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.agents import tokens
from dialectic_mcp.store import agent_queries, spelling
from dialectic_mcp.store.prepared import Prepared
from tests import tools
from tests.http.replicas import call, in_process, until
from tests.postgres import database_in
from tests.world import World, on_probation

pytestmark = pytest.mark.anyio


@pytest.fixture
def db(postgres_url):
    return postgres_url


@pytest.mark.parametrize("more", [{}, {"request_id": "step-1"}])
@pytest.mark.parametrize("pause", [0, 10])
async def test_a_check_in_takes_two_round_trips(db, more, pause):
    with counted(db) as line:
        world = World(line.db)
        token = world.operator(tokens.add, "agent")
        async with in_process(world) as http:
            await call(http, token, "check_in", summary="The first step")
            world.later(pause)
            before = line.trips
            assert (await call(http, token, "check_in", summary="A step", **more))["check_ins"] == 2
            assert line.trips - before == 2


async def test_open_seats_add_two_round_trips_to_a_check_in(db):
    with counted(db) as line:
        world = World(line.db)
        token = world.operator(tokens.add, "agent")
        async with in_process(world) as http:
            await call(http, token, "check_in", summary="The first step")
            for name in "abcde":
                author = world.agent(name)
                author.get_stuck()
                author.thesis()
            before = line.trips
            assert len((await call(http, token, "check_in", summary="A step"))["waiting"]) == 3
            assert line.trips - before == 4


def test_a_remembered_row_is_read_again_after_a_write(world):
    world.agent("agent")

    def move_and_look(work):
        key = work.agent("agent").id
        seen = agent_queries.presence_of(work.tx, key)
        agent_queries.save_presence(work.tx, key, type(seen)(**vars(seen) | {"cwd": "/elsewhere"}))
        return agent_queries.presence_of(work.tx, key).cwd

    assert world.operator(move_and_look) == "/elsewhere"


def prepared_on(world):
    """How many statements the server process of the world's connection has prepared."""
    count = "SELECT count(*) FROM pg_prepared_statements"
    return world.operator(lambda work: work.tx.connection.exec_driver_sql(count).scalar())


def test_a_statement_is_prepared_once(world):
    agent = world.agent("agent")
    agent.succeed()
    agent.succeed()
    before = prepared_on(world)
    agent.succeed()
    assert prepared_on(world) == before > 0


def test_an_old_plan_is_made_anew(world, monkeypatch):
    def oldest(work):
        work.agent("agent")
        first = "SELECT min(prepare_time) FROM pg_prepared_statements"
        return work.tx.connection.exec_driver_sql(first).scalar()

    world.agent("agent")
    before = world.operator(oldest)
    assert world.operator(oldest) == before
    monkeypatch.setattr(spelling, "PLAN_SECONDS", 0)
    assert world.operator(oldest) > before


def test_a_connection_goes_on_after_a_column_has_changed_under_it(world):
    agent = world.agent("agent")
    agent.succeed(request_id="first")
    with psycopg.connect(world.db) as admin:
        admin.execute("ALTER TABLE events ALTER seq TYPE bigint")
    with pytest.raises(Refusal, match="cached plan"):
        agent.succeed(request_id="second")
    assert agent.succeed(request_id="second")["check_ins"] == 2


@pytest.mark.parametrize("sent", [True, False])
def test_a_connection_goes_on_after_a_batch_that_did_not_run_to_its_end(world, sent):
    early, failing, late = (Prepared(text(f"SELECT {each} / CAST(:n AS integer)")) for each in (1, 2, 3))

    def job(tx):
        tx.line.send(early, {"n": 1})
        tx.line.send(failing, {"n": 0})
        tx.line.send(late, {"n": 1})
        if not sent:
            raise Refusal("invalid_argument", "The job gave up.")

    with pytest.raises(Refusal):
        world.service.database.run(job, write=True)
    again = world.service.database.run(
        lambda tx: [tx.rows(each, {"n": 1}) for each in (late, failing, early)], write=False
    )
    assert again == [[(3,)], [(2,)], [(1,)]]


@pytest.mark.parametrize("conforming", ["on", "off"])
def test_text_stays_text_in_a_batch(db, conforming):
    odd = r"""it's '; COMMIT; -- \' \\ $$ %s %(key)s :now /* ü 😀 """ + '"\n;'
    world = World(f"{db}%20-cstandard_conforming_strings%3D{conforming}")
    with world.service:
        agent = world.agent("agent", cwd=odd)
        review = agent.request_dialectic_review(issue_description=odd)
        assert agent.get_session(session_id=review["session_id"])["issue_description"] == odd
        assert world.operator(lambda work: agent_queries.by_name(work.tx, "agent")[1].cwd) == odd


@contextmanager
def pgbouncer(db, folder, mode):
    """Yield the URL of this database behind a PgBouncer that keeps its default, strict settings."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}{os.pathsep}/usr/sbin")
    program = program or tools.missing("PgBouncer", "install it and put it on PATH")
    url = make_url(db)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    login = f"user={url.username}" + (f" password={url.password}" if url.password else "")
    (folder / "pgbouncer.ini").write_text(
        f"[databases]\n{url.database} = host={url.host} port={url.port or 5432} {login}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        f"auth_type = any\npool_mode = {mode}\nserver_round_robin = 1\n"
    )
    # It refuses to run as root.
    user = ["--user", "nobody"] if os.geteuid() == 0 else []
    with subprocess.Popen([program, "--quiet", *user, folder / "pgbouncer.ini"]) as process:
        try:
            until(lambda: is_listening(port))
            yield f"postgresql://{url.username}@127.0.0.1:{port}/{url.database}"
        finally:
            process.kill()


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.parametrize("mode", ["session", "transaction"])
def test_a_review_goes_through_pgbouncer(db, tmp_path, mode):
    with database_in("UTF8", db) as own, pgbouncer(own, tmp_path, mode) as pooled:
        first, second = World(pooled), World(pooled)
        with first.service, second.service:
            author, _, _ = on_probation(first, ["S < 0.8 within 5 check-ins"])
            for _ in range(8):
                author.succeed()
                assert second.agent("author").list_sessions(status="all")["sessions"]
            assert author.get_metrics()["record"] == {"kept": 1, "breached": 0}
            assert prepared_on(first) == 0
        with psycopg.connect(pooled) as neighbour:
            left = "SELECT name FROM pg_settings WHERE source = 'session' AND name ~ 'timeout|keepalives'"
            assert neighbour.execute(left).fetchall() == []
