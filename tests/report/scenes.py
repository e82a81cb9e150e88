"""Databases worth reporting on."""

from dialectic_mcp.cli.common import plain
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.views import reports
from dialectic_mcp.web import report


def html_of(world, session_id=None):
    if session_id:
        return report.review_page(world.service.read(reports.of_review, session_id), plain)
    return report.fleet_page(world.service.read(reports.of_fleet), plain)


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


DIFF = "The patch drops the guard:\n- if not rows: return\n+ pass\n1. Restore it."
PADDED = "ls build" + "\n" * 901 + "rm -rf /srv/uploads"


def held_family(world, others=25):
    """A paused agent with three delegates, and others that were seen later."""
    lead = world.agent("lead")
    for name in ("docs", "lint", "tests"):
        lead.delegate(name)
    lead.get_stuck()
    for number in range(others):
        world.agent(f"worker-{number}")


def long_run(world, name="runner"):
    """A pause, and a bound that is met at once, after 190 check-ins. Returns the review's id."""
    agent = world.agent(name)
    work(world, agent, "s" * 190)
    world.operator(deciding.pause, name, "The disk is filling up")
    terms = ["S < 0.3 within 3 check-ins", *(f"S < 0.{n} for {n} check-ins" for n in (5, 7, 9))]
    terms += ["failures <= 2 for 9 check-ins", "Add a regression test for the log rotation"]
    _, session = world.operator(deciding.resume, name, "I rotated the logs", terms)
    work(world, agent, "s")
    return session.session_id


def long_wait(world, name="waiter"):
    """An agent checks in 210 times while it is paused, and then keeps its term. Returns the review's id."""
    agent = world.agent(name)
    work(world, agent, "ssrs")
    agent.get_stuck()
    for _ in range(210):
        agent.succeed()
    _, session = world.operator(deciding.resume, name, "The lock is gone", ["S < 0.8 within 5 check-ins"])
    work(world, agent, "sss")
    return session.session_id


def slow_review(world):
    """A thesis with a diff, a concern that names no claim, and then silence for days. Returns the id."""
    author, peer = world.agent("patcher"), world.agent("reader")
    author.get_stuck()
    review_id = author.submit_thesis(
        root_cause="The importer lost its check for empty files",
        reasoning=DIFF,
        proposed_conditions=["S < 0.8 within 5 check-ins"],
    )["session_id"]
    peer.object(["The guard may have been wrong too"], session_id=review_id)
    world.later(3 * 86400)
    return review_id


def padded_action(world, action=PADDED):
    """An action that waits for the operator. Returns the review's id."""
    agent = world.agent("sweeper")
    reply = agent.request_dialectic_review(
        action=action, reasoning="The files are copies.", root_cause="The upload volume is full"
    )
    if reply["phase"] != "escalated":
        agent.end_review(end="escalate", reasoning="A person should see this")
    return reply["session_id"]


def withdrawals(world):
    """A second opinion that is withdrawn, and a dispute that is conceded. Returns the first one's id."""
    ann, bob = world.agent("ann"), world.agent("bob")
    review_id = ann.request_dialectic_review(issue_description="Which queue suits the mailer?")["session_id"]
    ann.end_review(end="withdraw", reasoning="The team chose one")
    for agent, value in ((ann, "3"), (bob, "5"), (ann, "5")):
        agent.record_finding(summary=f"The mailer tries {value} times", subject="tries", value=value)
    return review_id
