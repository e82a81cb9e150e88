from contextlib import ExitStack

import pytest

from dialectic_mcp.store.tables import FULL_TEXT_TABLES, metadata
from tests import postgres
from tests.world import World


@pytest.fixture(scope="session")
def open_world(tmp_path_factory):
    """One world for each kind of database: a new one costs more than most of these tests do."""
    made = {}

    def open_once(kind):
        if kind not in made:
            local = kind == "sqlite"
            db = (
                tmp_path_factory.mktemp("db") / "test.db"
                if local
                else stack.enter_context(postgres.empty_database())
            )
            made[kind] = World(db)
            stack.callback(made[kind].service.close)
        return made[kind]

    with ExitStack() as stack:
        yield open_once


@pytest.fixture(params=["sqlite", "postgres"])
def world(request, open_world):
    """A world with no rows."""
    world = open_world(request.param)
    with world.service.database.transaction(write=True) as tx:
        for table in reversed(metadata.sorted_tables):
            tx.connection.execute(table.delete())
        for text_table in FULL_TEXT_TABLES if tx.postgres else ():
            tx.connection.exec_driver_sql(
                f"SELECT setval(pg_get_serial_sequence('{text_table.name}', 'number'), 1, false)"
            )
    return world
