from unittest.mock import ANY

from dialectic_mcp.service.operator import deciding
from tests.cli.console import DAY, TEST, escalated
from tests.world import LIFTING, fresh

# Words that look like the keys by which a stored review is read.
LOOK_ALIKE = '"seat":null,"first_offer": "state":"breached" é'


def reviewed(world, number, reviewer, terms):
    """An author that this reviewer has let go ahead on these terms, after `number` squared seconds."""
    author = world.agent(f"author-{number}")
    session_id = author.request_dialectic_review(
        action="make deploy",
        reasoning=fresh(f"It is tested. {LOOK_ALIKE}"),
        root_cause=LOOK_ALIKE,
        proposed_conditions=terms,
    )["session_id"]
    reviewer.object(session_id=session_id)
    world.later(number**2)
    author.agree()
    assert reviewer.agree(session_id=session_id)["outcome"] == "resume"
    return author, session_id


def test_the_figures_of_every_kind_of_review(operator):
    world = operator.world
    world.service.clock = lambda: world.now
    operator.go_back(3 * DAY)
    world.now = round(world.now)
    ann, bob = world.agent("ann"), world.agent(LOOK_ALIKE)
    reviewed(world, 1, ann, [])
    world.later(3 * DAY - 600)
    for number, reviewer, met in ((2, ann, True), (3, ann, True), (4, bob, False), (5, ann, False)):
        author, session_id = reviewed(world, number, reviewer, ["failures <= 2 for 10 check-ins", TEST])
        author.attest(condition_id=f"{session_id}.2", note=LOOK_ALIKE)
        reviewer.attest(condition_id=f"{session_id}.2", note=LOOK_ALIKE, met=met)
    world.operator(deciding.decide, escalated(world.agent("decided")), "resume", "Fine", [TEST])
    world.operator(deciding.decide, escalated(world.agent("blocked")), "block", "No")
    escalated(world.agent("waiting"))
    world.agent("thinking").request_dialectic_review(issue_description="Shard it?", mode="internal")
    stuck = world.agent("stuck")
    stuck.get_stuck()
    stuck.thesis(LIFTING)

    def record(name, kind, sessions, **terms):
        return {"reviewer": name, "reviewer_kind": kind, "sessions": sessions, **terms}

    assert operator.json("stats") == {
        "defects": [],
        "interventions": ANY,
        "sessions": 10,
        "internal": 1,
        "in_progress": 1,
        "outcomes": {"resume": 6, "block": 1, "escalate": 1},
        "ended_by": {
            "resume": {"agreement": 5, "operator": 1},
            "block": {"operator": 1},
            "escalate": {"request": 1},
        },
        "seconds_to_resolve": {"median": 4.0, "p90": 19.6, "max": 25.0},
        "terms": {"kept": 2, "breached": 2, "pending": 5, "breach_rate": 0.5},
        "reviewers": [
            record("ann", "peer", 3, kept=2, breached=1, pending=3, breach_rate=0.333),
            record(LOOK_ALIKE, "peer", 1, kept=0, breached=1, pending=1, breach_rate=1.0),
            record("operator", "operator", 1, kept=0, breached=0, pending=1),
        ],
    }
    lately = operator.json("stats", "--since", "1d")
    assert (lately["sessions"], lately["seconds_to_resolve"]["median"]) == (9, 6.5)


def test_the_page_keeps_a_conceded_dispute_apart_from_the_blocks(local):
    ann, bob = local.world.agent("ann"), local.world.agent("bob")
    assert "unopposed" not in local("stats")
    for agent, value in ((ann, "30"), (bob, "60"), (ann, "60")):
        agent.record_finding(summary=f"The timeout is {value} seconds", subject="timeout", value=value)
    assert local.json("stats")["ended_by"]["block"] == {"withdrawn": 1}
    page = " ".join(local("stats").split())
    assert "block 0 0% escalate 0 0% withdrawn 1 100%" in page
    assert "won unopposed" in page
