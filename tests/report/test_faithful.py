"""A report counts, dates and attributes things as they happened, and leaves nothing out without a sign."""

from datetime import datetime

import pytest

from dialectic_mcp.rules.clipping import condensed, flattened
from dialectic_mcp.service.agents import tokens
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.views import history, reports, reviews
from dialectic_mcp.web.charts import chart
from tests.report import scenes
from tests.report.scenes import html_of, work
from tests.report.test_content import chart_of, words
from tests.world import on_probation

DAY = 86400


def text_of(world, review_id=None):
    return words(html_of(world, review_id))


def seconds_in(world, review_id):
    """Each move of a review, with how long after the opening it is dated."""
    entries = world.service.read(reviews.by_id, review_id).entries
    times = [datetime.fromisoformat(each.at).timestamp() for each in entries]
    assert times == sorted(times)
    return {each.move: round(at - times[0]) for each, at in zip(entries, times, strict=True)}


def test_held_delegates_count_as_paused_and_are_shown_first(world):
    scenes.held_family(world)
    fleet = world.service.read(reports.of_fleet)
    assert [each.agent.agent for each in fleet.agents[:4]] == ["lead", "lead/docs", "lead/lint", "lead/tests"]
    assert "4 paused of 29 agents, 3 by a relative&#39;s pause" in text_of(world)


def test_a_delegates_pause_holds_its_family_only_in_a_fleet(small, monkeypatch):
    lead = small.agent("lead")
    lead.delegate("docs")
    lead.delegate("lint").get_stuck()
    assert "1 paused of 3 agents " in text_of(small)
    small.operator(tokens.add, "lead")
    monkeypatch.setattr(reports, "MOST_AGENTS", 2)
    text = text_of(small)
    assert "3 paused of 3 agents" in text
    assert "Left out: 1 agent. Paused among them: 1." in text


def test_a_long_wait_is_folded_so_that_the_review_stays_on_the_chart(small):
    review_id = scenes.long_wait(small)
    for drawn in (chart_of(small, review_id), chart_of(small)):
        (band,), (fold,), (bound,) = drawn.bands, drawn.folds, drawn.panels[2].bounds
        assert 10 < band.left < fold < band.right == bound.left < bound.right < 100
        assert drawn.verdicts == ["proceed", "guide", "reject", "pause"]
    assert "Left out at the dotted line: 196 events." in text_of(small, review_id)


def test_every_pause_is_folded_even_one_that_goes_on(small, monkeypatch):
    monkeypatch.setattr(history, "MOST_EVENTS", 45)
    agent = small.agent("author")
    work(small, agent, "ss")
    for lifted in (True, False):
        small.operator(deciding.pause, "author", "Wait")
        work(small, agent, "s" * 50)
        if lifted:
            small.operator(deciding.resume, "author", "Go")
    (shown,) = small.service.read(reports.of_fleet).agents
    drawn = chart(shown.history)
    assert (len(drawn.bands), len(drawn.folds), shown.history.earlier_left_out) == (2, 2, False)
    assert drawn.check_ins + sum(map(len, shown.history.folds)) == 102


def test_terms_from_before_the_chart_are_named(small, monkeypatch):
    monkeypatch.setattr(history, "MOST_EVENTS", 5)
    author, _, _ = on_probation(small, ["S < 0.8 within 5 check-ins"])
    work(small, author, "s" * 12)
    assert "Not drawn: S &lt; 0.8 within 5 check-ins (met)." in text_of(small)


def test_a_transcript_has_a_date_for_each_day_and_a_timeout_its_own_time(small):
    review_id = scenes.slow_review(small)
    small.operator(deciding.decide, review_id, "block", "Nobody came back")
    transcript = text_of(small, review_id).partition("Transcript")[2]
    steps = ["Friday, 2027-01-15 08:00:00", "09:00:00 The move did not come", "Monday, 2027-01-18 operator"]
    assert [transcript.index(each) for each in steps] == sorted(transcript.index(each) for each in steps)
    assert transcript.count("2027-01-15") == 1


def test_every_missed_deadline_is_dated_by_when_it_came(small):
    rules = small.service.settings.review
    author, peer = small.agent("author"), small.agent("peer")
    author.get_stuck()
    unanswered = author.thesis()["session_id"]
    small.later(DAY)
    assert seconds_in(small, unanswered)["seat_passed"] == rules.peer_wait

    other = small.agent("other")
    peer.identity()
    other.get_stuck()
    attested = other.thesis(["S < 0.8 within 5 check-ins", "Add a regression test for the lock"])[
        "session_id"
    ]
    peer.object(session_id=attested)
    other.agree()
    peer.agree(session_id=attested)
    other.attest(condition_id=f"{attested}.2", note="It is in test_lock.py.")
    small.later(3 * DAY)
    assert seconds_in(small, attested)["evidence_unjudged"] == rules.evidence_timeout


def test_a_review_that_the_operator_opened_says_so(small):
    small.agent("author").get_stuck()
    _, session = small.operator(deciding.resume, "author", "Go on", ["S < 0.8 within 5 check-ins"])
    text = text_of(small, session.session_id)
    assert "by the operator, for author" in text
    assert "The operator opens a review" in text
    assert "asks for a review" not in text


def test_only_a_link_that_the_reviewer_named_is_its_own(small):
    guessed, named = scenes.slow_review(small), scenes.lock_story(small)
    assert "the server&#39;s guess: claim-2, The patch drops the guard:" in text_of(small, guessed)
    assert "against claim" not in text_of(small, guessed)
    assert "against claim-1, An idle session holds the lock" in text_of(small, named)
    assert "migrator asks for a review" in text_of(small, named)


def test_what_needs_a_person_has_its_cause_its_action_and_a_remedy(small):
    small.agent("migrator").get_stuck()
    long_action = f"{'echo ok; ' * 200}rm -rf /srv/uploads; {'echo ok; ' * 50}true"
    review_id = scenes.padded_action(small, long_action)
    needs = text_of(small).partition("Needs a person")[2].partition("has the whole command for each")[0]
    for expected in (
        "Cause Stuck: the same",
        "dialectic resume",
        long_action,
        f"dialectic decide {review_id}",
    ):
        assert expected in needs


def test_a_withdrawal_is_no_block(world):
    review_id = scenes.withdrawals(world)
    text = text_of(world)
    assert "0 blocked, 2 withdrawn or conceded" in text
    assert "Second opinion withdrawn" in text
    assert "A finding by bob goes to review." in text
    assert "Outcome withdrawn The author withdrew." in text_of(world, review_id)


@pytest.mark.parametrize("terms", [[], ["S < 0.8 within 5 check-ins"]])
def test_the_operators_reasons_outlast_the_pause(world, terms):
    world.agent("author")
    world.operator(deciding.pause, "author", "The release is frozen")
    world.operator(deciding.resume, "author", "The freeze is over", terms)
    card = text_of(world).partition("No check-ins to draw.")[2].partition("Reviews")[0]
    assert "The operator paused this agent. The release is frozen" in card
    assert "Lifted by the operator" in card
    assert ": The freeze is over" in card


def test_a_cut_text_keeps_its_end(small):
    small.agent("author").request_dialectic_review(issue_description=f"Start {'word ' * 400}finish")
    text = text_of(small)
    assert "… (1,012 more characters) …" in text
    assert "word finish" in text


@pytest.mark.parametrize(
    ("text", "short", "flat"),
    [
        ("a\n\n\n  b", "a\n\n\n  b", "a ↵ b"),
        ("a" + " \r\n" * 10 + "b", "a \r\n[9 blank lines]\nb", "a ↵ [9 blank lines] ↵ b"),
        ("a" + "\n\u200b" * 6 + "\nb", "a\n[6 blank lines]\nb", "a ↵ [6 blank lines] ↵ b"),
        ("a" + " \u2800" * 600 + "b", "a [1,200 blanks] b", "a [1,200 blanks] b"),
    ],
)
def test_padding_becomes_a_count(text, short, flat):
    assert (condensed(text), flattened(condensed(text))) == (short, flat)
