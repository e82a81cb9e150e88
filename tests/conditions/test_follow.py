import pytest
from pydantic import TypeAdapter

from dialectic_mcp.rules.conditions import follow
from dialectic_mcp.rules.conditions.follow import Deadline, Tracker
from dialectic_mcp.rules.conditions.reading import Reading
from dialectic_mcp.rules.eisv.step import Effect

WORK = Effect(counts=True, advances=True)
IDLE = Effect(counts=True, advances=False)
OWN_WORD = Effect(counts=False, advances=False)
FAIL = Effect(counts=True, advances=True, failed=True)
REPEAT = Effect(counts=True, advances=True, failed=True, repeated=True)
REJECT = Effect(counts=True, advances=True, failed=True, rejected=True)
GREEN = Effect(counts=True, advances=True, tests_passed=True)
VALUES = {"E": 0.7, "I": 0.4, "S": 0.91, "V": -0.5, "risk": 0.3, "complexity": None, "confidence": None}


class Following:
    """One reading that starts at minute 0. Every step goes through JSON, as it does in the store."""

    adapter = TypeAdapter(Tracker)

    def __init__(self, *reading):
        self.tracker, self.number, self.minute = follow.start(Reading(*reading), 0.0), 0, 0

    def at(self, minute):
        self.minute = minute
        once = follow.expire(self.tracker, minute * 60)
        assert follow.expire(once, minute * 60) == once
        self.tracker = self.adapter.validate_json(self.adapter.dump_json(once))
        assert (follow.due(self.tracker) or float("inf")) > minute * 60
        return self.tracker.state

    def step(self, effect=WORK, minute=None, **values):
        self.at(self.minute if minute is None else minute)
        self.number += 1
        self.tracker = follow.observe(
            self.tracker, effect=effect, values=VALUES | values, number=self.number, now=self.minute * 60
        )
        return self.tracker.state

    def progress(self):
        return follow.progress(self.tracker, VALUES, self.minute * 60)


def test_within_is_met_at_the_last_check_in_and_stays_met():
    term = Following("S", "within", 3, "check-ins", "<", 0.8)
    assert [term.step(S=s) for s in (0.9, 0.8, 0.79, 1.5)] == ["pending", "pending", "met", "met"]
    assert term.tracker.note == "S < 0.8 within 3 check-ins was met: S was 0.79 at check-in 3."


def test_within_is_breached_with_the_last_value():
    term = Following("S", "within", 2, "check-ins", "<", 0.8)
    assert [term.step(S=s) for s in (0.9, 0.85)] == ["pending", "breached"]
    assert term.tracker.note == "S < 0.8 within 2 check-ins was breached: S was 0.85 when the window ended."


@pytest.mark.parametrize(("last", "state"), [(0.6, "met"), (0.59, "breached")])
def test_for_needs_every_check_in(last, state):
    term = Following("E", "for", 3, "check-ins", ">=", 0.6)
    assert [term.step(E=e) for e in (0.7, 0.6, last)] == ["pending", "pending", state]


@pytest.mark.parametrize(
    ("quantity", "op", "value", "state"),
    [
        ("V", "<", 0.3, "met"),
        ("|V|", "<", 0.3, "breached"),
        ("|E-I|", ">=", 0.3, "met"),
        ("|E-I|", "<", 0.3, "breached"),
    ],
)
def test_derived_values(quantity, op, value, state):
    assert Following(quantity, "for", 1, "check-ins", op, value).step() == state


def test_idle_and_uncounted_check_ins_use_no_window_and_judge_no_bound():
    term = Following("S", "for", 1, "check-ins", "<", 0.5)
    assert [term.step(IDLE), term.step(OWN_WORD), term.step(S=0.4)] == ["pending", "pending", "met"]


def test_a_self_rating_must_be_given():
    term = Following("complexity", "for", 5, "check-ins", "<", 0.5)
    assert [term.step(complexity=0.2), term.step(IDLE), term.step()] == ["pending", "pending", "breached"]
    assert "check-in 3 left complexity out" in term.tracker.note


@pytest.mark.parametrize(
    ("quantity", "states"),
    [
        ("failures", ["pending", "breached", "breached"]),
        ("repeats", ["pending", "pending", "met"]),
        ("rejects", ["pending", "pending", "met"]),
    ],
)
def test_counts(quantity, states):
    term = Following(quantity, "for", 3, "check-ins", "<=", 1)
    assert [term.step(each) for each in (FAIL, REPEAT, REJECT)] == states


@pytest.mark.parametrize("quantity", ["failures", "rejects"])
def test_a_forgiven_reject_leaves_the_count_once(quantity):
    term = Following(quantity, "for", 9, "check-ins", "<=", 1)
    term.step(REJECT)
    assert follow.forgive(term.tracker, 2) == term.tracker
    term.tracker = follow.forgive(follow.forgive(term.tracker, 1), 1)
    assert [term.step(REJECT), term.step(REJECT)] == ["pending", "breached"]


@pytest.mark.parametrize(("last", "state"), [(GREEN, "met"), (WORK, "breached")])
def test_tests_pass(last, state):
    term = Following("tests", "within", 2, "check-ins")
    assert [term.step(FAIL), term.step(last)] == ["pending", state]


@pytest.mark.parametrize(
    ("reading", "state"),
    [
        (("S", "within", 30, "minutes", "<", 0.5), "breached"),
        (("S", "for", 30, "minutes", "<", 1), "met"),
        (("tests", "within", 30, "minutes"), "breached"),
        (("failures", "for", 30, "minutes", "<=", 1), "met"),
    ],
)
def test_a_time_window_ends_only_with_the_agent_there(reading, state):
    term = Following(*reading)
    term.step(FAIL, minute=14)
    term.step(OWN_WORD, minute=20)
    assert term.at(600) == "pending"
    assert follow.due(term.tracker) is None
    assert term.progress().endswith("30 minutes from the next check-in")
    term.step(FAIL, minute=700)
    term.step(IDLE, minute=715)
    assert follow.due(term.tracker) == 730 * 60
    assert [term.at(729.9), term.at(730)] == ["pending", state]


def test_polling_does_not_keep_a_bound_that_never_held():
    term = Following("S", "for", 10, "minutes", "<", 0.5)
    term.step(IDLE, minute=9)
    assert term.at(11) == "pending"
    term.step(minute=12, S=0.4)
    term.step(IDLE, minute=20, S=0.4)
    assert term.at(22) == "met"


def test_a_cadence_is_met_by_check_ins_exactly_on_time():
    term = Following("cadence", "for", 30, "minutes", "<=", 10)
    assert [term.step(IDLE, minute=10), term.step(minute=20), term.at(30)] == ["pending", "pending", "met"]


def test_a_cadence_is_breached_by_silence_however_late_that_is_noticed():
    term = Following("cadence", "for", 30, "minutes", "<=", 10)
    term.step(minute=5)
    assert term.step(minute=500) == "breached"
    assert "no check-in came for 10 minutes" in term.tracker.note


@pytest.mark.parametrize("begins", [0.0, 1791234567.123])
@pytest.mark.parametrize("minutes", [60, 0.07])
def test_a_cadence_of_one_gap_needs_its_check_in(begins, minutes):
    tracker = follow.start(Reading("cadence", "for", minutes, "minutes", "<=", minutes), begins)
    there = follow.observe(tracker, effect=IDLE, values=VALUES, number=1, now=begins + 1)
    assert [follow.expire(each, begins + 9999).state for each in (tracker, there)] == ["breached", "met"]


def test_a_cadence_over_check_ins():
    term = Following("cadence", "for", 2, "check-ins", "<=", 10)
    assert [term.step(minute=9), term.step(IDLE, minute=18), term.step(minute=27)] == [
        "pending",
        "pending",
        "met",
    ]


def test_a_deadline_that_has_passed_is_not_undone_by_a_late_check_in():
    deadline = Deadline.start(0, 100).seen(50)
    assert not deadline.passed(99)
    assert deadline.seen(150).at(150).passed(150)
    assert Deadline.start(0, 100).seen(49).seen(150) == Deadline.start(150, 100)


@pytest.mark.parametrize(
    ("reading", "words"),
    [
        (("S", "within", 4, "check-ins", "<", 0.8), "S is 0.91, needs < 0.8, 3 check-ins left"),
        (("E", "for", 2, "check-ins", ">=", 0.6), "E is 0.7, must stay >= 0.6, 1 check-in left"),
        (("failures", "for", 30, "minutes", "<=", 2), "failures at 1, at most 2 allowed, 29 minutes left"),
        (("tests", "within", 1.5, "minutes"), "needs a passing test run, 30 seconds left"),
        (("cadence", "for", 60, "minutes", "<=", 10), "next check-in due in 10 minutes, 59 minutes left"),
    ],
)
def test_progress(reading, words):
    term = Following(*reading)
    term.step(FAIL, minute=1)
    assert term.progress() == words
