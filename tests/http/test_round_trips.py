"""What a call sends to PostgreSQL, directly and through PgBouncer."""

import os
import shutil
import socket
import subprocess
from contextlib import contextmanager

import psycopg
import pytest
from sqlalchemy import make_url

from benchmarks.round_trips import counted
from dialectic_mcp.service.agents import tokens
from dialectic_mcp.store import agent_queries
from tests import tools
from tests.http.replicas import call, in_process, until
from tests.postgres import database_in
from tests.world import World, on_probation

pytestmark = pytest.mark.anyio


@pytest.fixture
def db(postgres_url):
    return postgres_url


@pytest.mark.parametrize(
    ("more", "pause", "trips"), [({}, 0, 7), ({}, 10, 8), ({"request_id": "step-1"}, 0, 8)]
)
async def test_a_check_in_takes_at_most_eight_round_trips(db, more, pause, trips):
    with counted(db) as line:
        world = World(line.db)
        token = world.operator(tokens.add, "agent")
        async with in_process(world) as http:
            await call(http, token, "check_in", summary="The first step")
            world.later(pause)
            before = line.trips
            assert (await call(http, token, "check_in", summary="A step", **more))["check_ins"] == 2
            assert line.trips - before == trips


async def test_open_seats_add_no_round_trip_to_a_check_in(db):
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
            assert line.trips - before == 7


def test_an_agents_text_is_in_no_statement(world):
    def latest_statement(work):
        agent_queries.by_name(work.tx, "a private name")
        pid = work.tx.connection.connection.dbapi_connection.info.backend_pid
        with psycopg.connect(world.db) as admin:
            return admin.execute("SELECT query FROM pg_stat_activity WHERE pid = %s", [pid]).fetchone()[0]

    assert world.operator(latest_statement).endswith("agents.name = $1::VARCHAR")


def prepared_on(world):
    """How many statements the server process of the world's connection has prepared."""
    count = "SELECT count(*) FROM pg_prepared_statements"
    return world.operator(lambda work: work.tx.connection.exec_driver_sql(count).scalar())


@pytest.mark.parametrize("conforming", ["on", "off"])
def test_text_stays_text(db, conforming):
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
