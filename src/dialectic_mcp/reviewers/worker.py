"""A server's background work: finding the moves that wait for the model, whichever process made them due."""

from collections.abc import Callable

import anyio
import anyio.to_thread

from dialectic_mcp.machine.logs import logger
from dialectic_mcp.reviewers.turn import ModelReviewer
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.reviews import model_turns
from dialectic_mcp.store.database import Locked

POLL_SECONDS = 0.4
AFTER_TROUBLE_SECONDS = 5.0
CALLS_AT_ONCE = 4


async def work(open_service: Callable[[], Service]) -> None:
    """Take the model's turns until cancelled. Each look also settles the deadlines that hand it a seat."""
    running: set[str] = set()
    # Reviews whose rows were locked at an earlier look. They go last, so that they take no other's place.
    locked: set[str] = set()

    async def take_turn(review_id: str) -> None:
        try:
            await ModelReviewer(open_service()).take_turn(review_id)
        except Locked:
            locked.add(review_id)
        except Exception as error:
            await _wait_out(error)
        finally:
            running.remove(review_id)

    async with anyio.create_task_group() as tasks:
        while True:
            try:
                due = await anyio.to_thread.run_sync(lambda: open_service().read(model_turns.due))
            except Exception as error:
                await _wait_out(error)
                continue
            locked.intersection_update(due)
            for review_id in sorted(due, key=lambda each: each in locked):
                if review_id not in running and len(running) < CALLS_AT_ONCE:
                    running.add(review_id)
                    tasks.start_soon(take_turn, review_id)
            await anyio.sleep(POLL_SECONDS)


async def _wait_out(error: Exception) -> None:
    """Log an unexpected error, and wait before trying again.

    Nothing here may stop the server. Trouble with the database is reported by the calls that meet it.
    """
    if not isinstance(error, Refusal):
        logger().exception("model_reviewer_stumbled")
    await anyio.sleep(AFTER_TROUBLE_SECONDS)
