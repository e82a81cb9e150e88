"""A database that holds another program's tables is shared where that is safe, and else left alone."""

import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from dialectic_mcp.machine.location import locate
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.store import engines, schema
from tests import postgres
from tests.faults.test_pauses import hook, read_only
from tests.hosts import test_hook_events as events
from tests.record.story import copy_into, exported, load, verified
from tests.record.test_pruning import prune
from tests.record.test_upgrade import RELEASED
from tests.world import World, on_probation

POSTGIS = "CREATE TABLE spatial_ref_sys AS SELECT 4326 AS srid"
# Their revision has the name of one of ours.
ALEMBIC = "CREATE TABLE alembic_version AS SELECT '0001' AS version_num"
LOOKALIKE = ";".join(
    [ALEMBIC, *(f"CREATE TABLE {name} (id integer)" for name in ("events", "agents", "reviews"))]
)
FENCE = "CREATE FUNCTION fence() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN new; END'"
CATALOG = """
    SELECT relname, xmin::text FROM pg_class WHERE relnamespace = current_schema()::regnamespace
    UNION SELECT proname, prosrc FROM pg_proc WHERE pronamespace = current_schema()::regnamespace"""


def run(url, statements):
    with psycopg.connect(url, autocommit=True) as connection:
        cursor = connection.execute(statements)
        return set(cursor) if cursor.description else None


@pytest.mark.parametrize(
    ("theirs", "table"),
    [(POSTGIS, "spatial_ref_sys"), (ALEMBIC, "alembic_version")],
    ids=["table", "alembic"],
)
def test_a_record_is_imported_used_and_migrated_beside_them(
    postgres_url, theirs, table, tmp_path, monkeypatch
):
    run(postgres_url, theirs)
    catalog, rows = run(postgres_url, CATALOG), run(postgres_url, f"SELECT xmin::text, * FROM {table}")
    with pytest.raises(Refusal, match="is empty"):
        verified(postgres_url)
    assert run(postgres_url, CATALOG) == catalog

    with closing((source := World(tmp_path / "source.db")).service):
        source.agent("earlier").succeed()
    load(postgres_url, exported(source.db))
    assert exported(postgres_url) == exported(source.db)

    shutil.copytree(Path(schema.__file__).with_name("migrations"), tmp_path / "migrations")
    (tmp_path / "migrations" / "versions" / "later.py").write_text(
        f"revision, down_revision = 'later', {schema.REVISIONS[-1]!r}\ndef upgrade(): pass\n"
    )
    monkeypatch.setattr(schema, "__file__", str(tmp_path / "schema.py"))
    monkeypatch.setattr(schema, "REVISIONS", (*schema.REVISIONS, "later"))
    with closing((world := World(postgres_url)).service):
        on_probation(world, ["S < 0.8 within 5 check-ins"])
    assert verified(postgres_url).problems == []
    assert run(postgres_url, "SELECT * FROM dialectic_version") == {("later",)}
    assert run(postgres_url, f"SELECT xmin::text, * FROM {table}") == rows
    assert run(postgres_url, CATALOG) > catalog


def test_a_record_beside_them_is_pruned_and_then_read_in_an_outage(postgres_url):
    run(postgres_url, ALEMBIC)
    with closing((world := World(postgres_url)).service):
        for name in ("earlier", "other", "other"):
            world.agent(name).succeed()
        world.operator(deciding.pause, "earlier", "Wait")
        prune(world, age=0)
    assert run(postgres_url, "SELECT * FROM dialectic_version") == {(schema.REVISIONS[-1],)}
    assert run(postgres_url, "SELECT * FROM alembic_version") == {("0001",)}
    said = hook(read_only(postgres_url), events.before("node job.js"), "--agent", "earlier")
    assert "has paused" in events.denial(said)
    assert verified(postgres_url).problems == []


def test_servers_that_start_together_leave_alembics_name_to_the_other_program(postgres_url):
    run(postgres_url, POSTGIS)
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: World(postgres_url).service.close(), range(4)))
    run(postgres_url, ALEMBIC)
    assert verified(postgres_url).problems == []
    assert run(postgres_url, "SELECT * FROM dialectic_version") == {(schema.REVISIONS[-1],)}


@pytest.mark.parametrize(
    ("theirs", "named"),
    [
        ("CREATE TABLE tokens (id integer)", "tokens"),
        (LOOKALIKE, "agents, events, reviews"),
        ("CREATE VIEW calls AS SELECT 1", "calls"),
        ("CREATE TYPE presence AS ENUM ('away')", "presence"),
        ("CREATE TABLE staff (name text); CREATE INDEX agents_name ON staff (name)", "agents_name"),
        ("CREATE TEXT SEARCH CONFIGURATION stems (COPY = simple)", "stems"),
    ],
)
def test_a_name_in_use_is_refused_and_nothing_changes(postgres_url, theirs, named):
    run(postgres_url, theirs)
    before = run(postgres_url, CATALOG)
    with pytest.raises(Refusal, match=f"belongs to another program: {named}\\. .*search_path"):
        World(postgres_url)
    assert run(postgres_url, CATALOG) == before


def test_a_schema_of_its_own_helps_unless_it_would_hide_their_tables(postgres_url):
    run(postgres_url, LOOKALIKE)
    ((theirs,),) = run(postgres_url, "SELECT current_schema()")
    with postgres.empty_database() as own:
        with pytest.raises(Refusal, match="another program: agents, events, reviews"):
            World(f"{own},{theirs}")
        World(own).service.close()
        assert verified(own).problems == []


def test_an_upgrade_does_not_replace_their_function(postgres_url):
    engine = engines.connect(locate(postgres_url), create=False, patience=30)
    with engine.begin() as connection:
        copy_into(connection, RELEASED)
    engine.dispose()
    run(postgres_url, FENCE)
    before = run(postgres_url, CATALOG)
    with pytest.raises(Refusal, match="another program: the function fence"):
        World(postgres_url)
    assert run(postgres_url, CATALOG) == before


@pytest.mark.parametrize("theirs", [POSTGIS, ALEMBIC, LOOKALIKE, "CREATE VIEW one AS SELECT 1"])
def test_a_sqlite_file_is_never_shared(tmp_path, theirs):
    file = tmp_path / "theirs.db"
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(theirs)
    before = file.read_bytes()
    for job in (World, verified):
        with pytest.raises(Refusal, match="belongs to another program"):
            job(file)
    assert {each: each.read_bytes() for each in tmp_path.iterdir()} == {file: before}
