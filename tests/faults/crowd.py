"""Many processes that do something at the same instant."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing

from dialectic_mcp.rules.errors import Refusal
from tests.world import World

_start = None


def together(job, count, *arguments):
    """The results of `job(number, *arguments)` in `count` processes, which wait for each other at `_start`."""
    context = multiprocessing.get_context("forkserver")
    # Loading these once, not in each process, is most of the time saved.
    context.set_forkserver_preload([__name__, "dialectic_mcp.server.handlers", "alembic.command", "psycopg"])
    with ProcessPoolExecutor(count, context, _join, (context.Barrier(count, timeout=120),)) as pool:
        return [each.result() for each in [pool.submit(job, number, *arguments) for number in range(count)]]


def _join(start):
    global _start
    _start = start


def _open(db):
    world = World(db)
    world.service.clock = time.time
    return world


def start_and_write(number, db, steps):
    """Returns the summaries of its check-ins: half as an agent of its own, half as one that all share."""
    _start.wait()
    world = _open(db)
    with closing(world.service):
        agents = [world.agent("shared"), world.agent(f"agent-{number}")]
        summaries = [f"Step {step} of process {number}" for step in range(steps)]
        for step, summary in enumerate(summaries):
            agents[step % 2].succeed(summary=summary)
        return summaries


def race_for_seats(number, db, session_ids):
    """Returns, for each review, "won" or the code of the refusal."""
    world, results = _open(db), []
    with closing(world.service):
        reviewer = world.agent(f"reviewer-{number}")
        for session_id in session_ids:
            _start.wait()
            try:
                reviewer.object(session_id=session_id)
                results.append("won")
            except Refusal as refusal:
                results.append(refusal.code)
    return results
