"""Following up the terms that an agent is under."""

from collections.abc import Mapping
from dataclasses import replace

from dialectic_mcp.rules.agents.model import Agent, Pause, Term
from dialectic_mcp.rules.clipping import clipped
from dialectic_mcp.rules.conditions import follow, passing, prohibitions
from dialectic_mcp.rules.conditions.condition import Condition
from dialectic_mcp.rules.conditions.follow import Deadline, Tracker
from dialectic_mcp.rules.conditions.live import Live
from dialectic_mcp.rules.conditions.reach import reachable
from dialectic_mcp.rules.conditions.reading import PASSES, PROHIBITIONS, Reading
from dialectic_mcp.rules.eisv.step import Effect
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.actions import Action, Sealed
from dialectic_mcp.rules.observation.model import Facts

# Every check-in reply repeats the terms in force, so it shows only the start of a long text.
SHOWN_TEXT = 160


@immutable
class Settled:
    """A term that has just been met or breached. `note` is the server's own sentence."""

    term: Term
    met: bool
    note: str
    failed: tuple[Reading, ...] = ()


def bind(
    agent: Agent,
    term_id: str,
    review_id: str,
    condition: Condition,
    now: float,
    *,
    binding: bool,
    wait: float,
    answers: Pause | None = None,
) -> None:
    """Put a condition in force. An attested one has `wait` seconds for its evidence.

    A term that `answers` a pause is about the very tests or command that failed there.
    """
    text = clipped(condition.text, SHOWN_TEXT)
    term = Term(
        term_id, review_id, text, binding, tuple(_tracker(each, now, answers) for each in condition.readings)
    )
    if not term.trackers:
        term.evidence_seconds, term.evidence_due = wait, Deadline.start(now, wait)
    agent.terms.append(term)
    agent.quiet_since = now


def hand_over(agent: Agent, heir: Agent, terms: list[Term], now: float) -> None:
    """Put another agent under some of this one's terms, in its place."""
    agent.terms = [each for each in agent.terms if each not in terms]
    if not agent.terms:
        agent.quiet_since = None
    heir.terms += terms
    heir.quiet_since = now


def prohibiting(agent: Agent) -> list[tuple[Term, Tracker]]:
    """List the prohibitions that the agent is under."""
    return [
        (term, each)
        for term in agent.terms
        for each in term.trackers
        if each.state == "pending" and each.reading.quantity in PROHIBITIONS
    ]


def forbidding(agent: Agent, action: Action | Sealed) -> list[tuple[Term, Tracker]]:
    """List the agent's prohibitions that cover this action."""
    return [(term, each) for term, each in prohibiting(agent) if prohibitions.forbids(each.reading, action)]


def note_violations(agent: Agent, action: Action | Sealed) -> None:
    """Mark each prohibition that a finished call went against. `observe` then settles their terms."""
    for term, violated in forbidding(agent, action):
        if violated.reading.quantity == "pass_before":
            # By now the call itself may have changed what has passed.
            continue
        number = agent.eisv.check_ins + 1
        term.trackers = tuple(
            follow.violate(each, number) if each is violated else each for each in term.trackers
        )


def observe(
    agent: Agent, effect: Effect, values: Mapping[str, float | None], now: float, facts: Facts | None = None
) -> list[Settled]:
    """Count a check-in toward each term in force, and return the terms that it settled."""
    if not agent.terms or not effect.counts:
        return []
    agent.quiet_since = now
    number = agent.eisv.check_ins
    for term in agent.terms:
        term.trackers = tuple(
            follow.observe(each, effect=effect, values=values, number=number, now=now, facts=facts)
            for each in term.trackers
        )
        term.evidence_due = term.evidence_due and term.evidence_due.seen(now)
    return _collect(agent, now)


def is_moved_by(agent: Agent, facts: Facts) -> bool:
    """Say whether a subagent's step has any bearing on its root's terms."""
    return any(follow.credit(each, facts) != each for term in agent.terms for each in term.trackers)


def credit(agent: Agent, facts: Facts, now: float) -> list[Settled]:
    """Count a subagent's step toward its root's terms that something passes, and return those that it settled."""
    for term in agent.terms:
        term.trackers = tuple(follow.credit(each, facts) for each in term.trackers)
    return _collect(agent, now)


def expire(agent: Agent, now: float) -> list[Settled]:
    """Apply the deadlines that have come, and return the terms that they settled."""
    for term in agent.terms:
        term.trackers = tuple(follow.expire(each, now) for each in term.trackers)
        term.evidence_due = term.evidence_due and term.evidence_due.at(now)
    return _collect(agent, now)


def restart(agent: Agent, live: Live, now: float) -> list[Settled]:
    """Give pending terms their whole window again after a hold, and return those that are lost.

    One that the values of the pause have put out of reach is closed as breached here, so that those values
    cannot pause the agent a second time.
    """
    agent.suspended = False
    lost = []
    for term in agent.terms:
        pending = [each.reading for each in term.trackers if each.state == "pending"]
        if missed := tuple(each for each in pending if not reachable(each, live)):
            lost.append(Settled(term, False, f"{missed[0]} was out of reach after the pause.", missed))
        term.trackers = tuple(
            follow.restart(each, now) if each.state == "pending" else each for each in term.trackers
        )
        if term.evidence_seconds:
            term.evidence_due = Deadline.start(now, term.evidence_seconds)
        agent.quiet_since = now
    return close(agent, lost)


def forgive(agent: Agent, number: int) -> None:
    """Take the reject of check-in `number` out of every term's count."""
    for term in agent.terms:
        term.trackers = tuple(follow.forgive(each, number) for each in term.trackers)


def close(agent: Agent, settled: list[Settled]) -> list[Settled]:
    """Take settled terms out of force and into the agent's record."""
    for each in settled:
        agent.terms.remove(each.term)
        agent.terms_kept += each.met
        agent.terms_breached += not each.met
    if not agent.terms:
        agent.quiet_since = None
    return settled


def next_deadline(agent: Agent) -> float | None:
    """Return the earliest deadline of the agent's terms. None runs against a held agent."""
    if agent.pause or agent.suspended:
        return None
    times = [follow.due(each) for term in agent.terms for each in term.trackers if each.state == "pending"]
    times += [term.evidence_due.due for term in agent.terms if term.evidence_due]
    return min((at for at in times if at is not None), default=None)


def _tracker(reading: Reading, now: float, pause: Pause | None) -> Tracker:
    tracker = follow.start(reading, now)
    if pause is None or reading.quantity not in PASSES:
        return tracker
    cause = pause.to_rule_out
    if passing.commands_of(reading, cause.commands).isdisjoint(cause.commands):
        return replace(tracker, red=pause.red)
    return replace(tracker, red=pause.red, failed=cause.commands, folder=cause.folder)


def _collect(agent: Agent, now: float) -> list[Settled]:
    """Close and return the terms that are now met or breached."""
    return close(agent, [found for term in agent.terms if (found := _result(term, now))])


def _result(term: Term, now: float) -> Settled | None:
    if term.evidence_due and term.evidence_due.passed(now):
        return Settled(term, False, "No evidence was given in time.")
    if failed := [each for each in term.trackers if each.state == "breached"]:
        return Settled(term, False, failed[0].note, tuple(each.reading for each in failed))
    if term.trackers and all(each.state == "met" for each in term.trackers):
        return Settled(term, True, " ".join(each.note for each in term.trackers))
    return None
