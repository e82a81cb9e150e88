"""An agent's calls do the same work in SQLite however long its history is."""

import pytest
from sqlalchemy import event

from dialectic_mcp.service.operator import deciding
from tests.world import World, fresh


def steps_of_a_review(world, author, reviewer):
    """How many instructions SQLite runs for one of each call."""
    steps = []

    def count(connection, *_):
        connection.set_progress_handler(lambda: steps.append(1), 1)

    engine = world.service.database.engine
    event.listen(engine, "checkout", count)
    author.succeed()
    author.identity()
    author.request_dialectic_review(action="make deploy", reasoning=fresh("It is tested"), root_cause="A fix")
    reviewer.object()
    author.agree()
    reviewer.agree()
    event.remove(engine, "checkout", count)
    return len(steps)


@pytest.mark.parametrize("order", ["ASC", "DESC"])
def test_calls_cost_the_same_after_a_long_history_in_whichever_order_the_indexes_were_made(tmp_path, order):
    world = World(tmp_path / "test.db")
    with world.service.database.engine.begin() as connection:
        listing = (
            f"SELECT name, sql FROM sqlite_master WHERE type = 'index' AND sql NOTNULL ORDER BY name {order}"
        )
        for name, definition in connection.exec_driver_sql(listing).all():
            connection.exec_driver_sql(f"DROP INDEX {name}")
            connection.exec_driver_sql(definition)
    author, reviewer = world.agent("author"), world.agent("reviewer")
    steps_of_a_review(world, author, reviewer)
    early = steps_of_a_review(world, author, reviewer)
    for _ in range(100):
        author.succeed()
        session_id = author.request_dialectic_review(
            action="make deploy", reasoning="Tested", root_cause="A fix"
        )
        reviewer.object()
        world.operator(deciding.decide, session_id["session_id"], "resume", "Fine")
    assert steps_of_a_review(world, author, reviewer) < 1.2 * early
    world.service.close()
