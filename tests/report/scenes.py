"""Databases worth reporting on."""

from dialectic_mcp.cli.common import plain
from dialectic_mcp.service.operator import deciding, report_contents
from dialectic_mcp.web import report


def html_of(world, session_id=None):
    if session_id:
        return report.review_page(world.service.read(report_contents.of_review, session_id), plain)
    return report.fleet_page(world.service.read(report_contents.of_fleet), plain)


def work(world, agent, steps):
    """A check-in for each letter: s succeeds, f fails, and r claims a success that failed."""
    for step in steps:
        world.later(47)
        agent.fail() if step == "f" else agent.succeed(exit_code=int(step == "r"))


def lock_story(world):
    """A migration gets stuck, a peer tightens the terms, and they are kept. Returns the review's id."""
    author, peer = world.agent("migrator"), world.agent("db-reviewer")
    work(world, author, "sssfsssssff")
    for _ in range(3):
        world.later(31)
        author.fail(summary="make migrate: lock timeout", action="make migrate", result="lock timeout")
    peer.identity()
    world.later(12)
    review_id = author.submit_thesis(
        root_cause="An idle session holds the lock on the orders table.",
        reasoning="I retried without looking. I will end that session first.",
        proposed_conditions=["Bring entropy below 0.6 within 8 check-ins"],
    )["session_id"]
    world.later(25)
    peer.submit_antithesis(
        reasoning="The record fits: three identical timeouts in a row.",
        concerns=["The nightly export takes the same lock, so it can come back."],
        contradicts=["claim-1"],
    )
    world.later(9)
    terms = [
        "S < 0.6 within 8 check-ins",
        "E >= 0.6 within 10 check-ins",
        "Add a lock_timeout to migration 0042",
    ]
    offer = peer.submit_synthesis(
        reasoning="Make it fail fast, and show that work moves again.", agrees=True, proposed_conditions=terms
    )
    world.later(14)
    done = author.submit_synthesis(
        reasoning="I had missed the export. The timeout covers it.", agrees=True, terms_id=offer["terms_id"]
    )
    work(world, author, "sfsssssss")
    attested = done["conditions"][2]["id"]
    author.attest(condition_id=attested, note="Migration 0042 sets lock_timeout to 5s.")
    world.later(40)
    peer.attest(condition_id=attested, note="I read the diff.", met=True)
    work(world, author, "sss")
    return review_id


def busy_fleet(world):
    """Reviews of every kind. Returns the id of `lock_story`."""
    review_id = lock_story(world)
    world.later(3600)
    builder = world.agent("builder")
    work(world, builder, "ssrsfssssfsssrssss" + "ssssfsss" * 6)
    builder.get_stuck()
    builder.thesis(
        ["S < 0.8 within 5 check-ins", "|V| < 1.2 for 20 check-ins", "risk < 0.3 within 12 check-ins"]
    )
    builder.agree(terms_id=builder.get_session()["terms_id"])
    work(world, builder, "ffsfff")

    world.later(3600)
    cleaner = world.agent("cleaner")
    work(world, cleaner, "s")
    cleaner.request_dialectic_review(
        mode="internal", reasoning="Nothing reads it.", root_cause="The table is unused."
    )
    cleaner.request_dialectic_review(
        action="psql -c 'DROP TABLE orders_old'",
        reasoning="Nothing has read it since May.",
        root_cause="An old table",
    )
    world.operator(deciding.pause, "db-reviewer", "Maintenance window")
    return review_id
