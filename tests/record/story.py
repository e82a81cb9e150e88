"""A small record with every kind of thing and state, and ways to look at one."""

import json
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

from alembic import command
from alembic.config import Config
from sqlalchemy import MetaData, text

from dialectic_mcp.machine.location import locate
from dialectic_mcp.service.agents import tokens
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.record import exporting, importing, verifying
from dialectic_mcp.store import engines, schema
from tests.observed import Conversation
from tests.world import LIFTING

ATTESTED = "Add a regression test for the retry bug"


def tell(world):
    """Returns the agents, ids and secrets with which a test can carry on."""
    told = SimpleNamespace(bearer=world.operator(tokens.add, "fleet"))
    world.operator(tokens.add, "retired")
    world.operator(tokens.revoke, "retired")
    told.reviewer = reviewer = world.agent("reviewer", cwd="/srv/shop")

    told.builder = builder = world.agent("builder", client="claude-code", cwd="/srv/shop")
    builder.succeed(summary="Built the orders service", request_id="build-1")
    told.delegate = builder.delegate("tester")
    told.delegate.succeed(confidence=0.8, complexity=0.3)
    builder.get_stuck()
    told.resolved = builder.thesis([*LIFTING, ATTESTED])["session_id"]
    reviewer.object(session_id=told.resolved)
    builder.agree()
    assert reviewer.agree()["outcome"] == "resume"

    asker = world.agent("asker")
    told.escalated = asker.request_dialectic_review(action="drop table orders")["session_id"]
    asker.end_review(end="escalate", reasoning="Only the owner of the data can allow this")
    world.operator(deciding.pause, "asker", "Wait until the owner of the data has answered")

    reviewer.record_finding(summary="The pool holds five connections", subject="pool size", value="5")
    reviewer.record_finding(summary="The pool holds ten connections", subject="pool size", value="10")
    finder = world.agent("finder")
    disputing = finder.record_finding(
        summary="The pool holds twenty connections", subject="pool size", value="20", request_id="pool-1"
    )
    assert disputing["status"] == "disputed"

    told.author = author = world.agent("author")
    author.get_stuck()
    told.open = author.thesis()["session_id"]
    reviewer.object(session_id=told.open)
    return told


def tell_of_hooks(world):
    """Add a conversation that a hook observes: a request, steps, a denial, a pause, and a term about the work."""
    chat = Conversation(world)
    chat.asked()
    chat.ran("API_TOKEN=made-up-1234 make seed")
    chat.edited()
    chat.tries("terraform destroy")
    chat.get_stuck()
    terms = ["`pytest tests/test_tax.py` passes within 10 check-ins", "do not edit `tests/**` for 60 minutes"]
    world.operator(deciding.resume, chat.name, "Mend the code, not the test", terms)
    chat.send("Stop", last_assistant_message="All tests pass.")


def exported(db):
    return list(exporting.export(locate(str(db))))


def parsed(db):
    return [json.loads(line) for line in exported(db)]


def load(db, lines):
    return importing.load(locate(str(db)), lines)


def verified(db):
    return verifying.verify(locate(str(db)))


def put_in(db, fixture):
    """Make a database of either kind hold a sample, in the schema that the sample has."""
    if not db.startswith("postgresql"):
        shutil.copy(fixture, db)
        return
    engine = engines.connect(locate(db), create=False, patience=30)
    with engine.begin() as connection:
        copy_into(connection, fixture)
    engine.dispose()


def copy_into(connection, fixture):
    """Build the schema that a sample has, and copy the sample's rows into it."""
    engines.begin(connection, write=True)
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(Path(schema.__file__).with_name("migrations")))
    with closing(sqlite3.connect(f"{fixture.as_uri()}?immutable=1", uri=True)) as source:
        source.row_factory = sqlite3.Row
        (stamp,) = source.execute("SELECT version_num FROM alembic_version").fetchone()
        command.upgrade(config, stamp.removesuffix("-pruned"))
        connection.execute(text("UPDATE alembic_version SET version_num = :stamp"), {"stamp": stamp})
        tables = MetaData()
        tables.reflect(connection, only=lambda name, _: name != "alembic_version")
        for table in tables.tables.values():
            if rows := [dict(row) for row in source.execute(f"SELECT * FROM {table.name}")]:
                connection.execute(table.insert(), rows)
    connection.execute(
        text("SELECT setval(pg_get_serial_sequence('events', 'id'), (SELECT max(id) FROM events))")
    )


def sql(world, *statements, **values):
    """Change the database behind the server's back."""
    with world.service.database.engine.connect() as connection:
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql("PRAGMA foreign_keys=OFF")
        else:
            connection.exec_driver_sql("SET session_replication_role = replica")
            connection.exec_driver_sql("BEGIN")
        for statement in statements:
            connection.execute(text(statement), values)
        connection.commit()
        connection.invalidate()
