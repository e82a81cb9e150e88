"""Playing a move, by anybody, and everything that follows from it without another call."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from dialectic_mcp.agents.model import Agent, Voice
from dialectic_mcp.eisv.state import metrics
from dialectic_mcp.errors import Refusal
from dialectic_mcp.review import argue, evidence, flow, seats
from dialectic_mcp.review.model import EVIDENCE, Review, Seat
from dialectic_mcp.review.moves import Antithesis, Move, Synthesis, Thesis, fingerprint
from dialectic_mcp.review.table import TALKING, Event, Role, Stage
from dialectic_mcp.service import outcomes
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries
from dialectic_mcp.store.kinds import AGENT

# An observed value is rounded by whoever quotes it; this much apart is still the same.
SAME_VALUE = 0.0501


@dataclass(frozen=True)
class Speaker:
    """Who makes a move. `seat` is where it sits, or would sit, as a reviewer."""

    role: Role
    seat: Seat
    # For an agent: who it is, and how that was proven.
    agent_id: str | None = None
    voice: Voice | None = None


def play(work: Work, review: Review, speaker: Speaker, move: Move) -> None:
    """The one way in which a move changes a review. Its rules refuse before anything changes."""
    _apply(work, review, speaker, move)
    advance(work, review)


def advance(work: Work, review: Review) -> None:
    """Apply the deadlines that have come, and let the evidence reviewer answer."""
    while review.is_open:
        if review.reviewer_kind == "evidence" and review.reviewer_may_move:
            _let_evidence_speak(work, review)
        elif review.deadline is not None and review.deadline <= work.now:
            _deadline_came(work, review, review.deadline)
        else:
            return


def pass_on(work: Work, review: Review, event: str, why: str) -> None:
    """Give the seat to the next in line. `why` goes into the transcript."""
    leaving = review.seat
    seats.pass_on(review, work.now)
    data = {"agent": leaving and leaving.name, "note": why, "passed_to": review.reviewer_kind or "operator"}
    work.tx.log(review, event, work.now, data)


def unseat_if_held(work: Work, review: Review) -> None:
    if review.stage not in TALKING or review.reviewer_id is None:
        return
    reviewer = work.tx.get(AGENT, review.reviewer_id)
    if seats.is_held_off(review, reviewer, work.hold_on(reviewer)):
        work.lock(review)
        seats.vacate(review)
        flow.step(review, Role.SERVER, Event.REOPEN, work.now)
        work.tx.log(review, "seat_lost", work.now, {"agent": reviewer.name, "note": "The reviewer is held."})
        _offer_seat(work, review)
        advance(work, review)


def _apply(work: Work, review: Review, speaker: Speaker, move: Move) -> None:
    author = work.lock(review)
    data: dict[str, Any] = {"agent": speaker.seat.name, "reasoning": move.reasoning}
    if isinstance(move, Thesis):
        argue.thesis(review, speaker.role, move, work.live(author), work.now)
        data |= {"root_cause": move.root_cause, "claims": list(review.claims), **_terms(review)}
    elif isinstance(move, Antithesis):
        earlier = len(review.concerns)
        argue.antithesis(review, speaker.role, speaker.seat, move, work.now)
        data["concerns"] = [{"id": c.id, "text": c.text, "claim": c.claim} for c in review.concerns[earlier:]]
        data["observed_metrics"] = move.observed_metrics or None
        if author.eisv.check_ins:
            data["discrepancies"] = _discrepancies(move.observed_metrics, metrics(author.eisv)) or None
    elif isinstance(move, Synthesis):
        was_open = review.open_concerns
        argue.synthesis(review, speaker.role, move, work.live(author), work.now)
        data |= {"agrees": move.agrees, "addresses": [c.id for c in was_open if not c.open], **_terms(review)}
    else:
        argue.end(review, speaker.role, move, work.now)
        data |= {"end": move.end, "addresses": review.defeated_by or None}

    by_author = speaker.role is Role.AUTHOR
    data["role"] = (
        "critic" if by_author and isinstance(move, Antithesis) else "author" if by_author else "reviewer"
    )
    data["reviewer_kind"] = None if by_author else speaker.seat.kind
    if speaker.voice and speaker.agent_id:
        data |= {"proof": speaker.voice.proof, "client": speaker.voice.client}
        review.latest[speaker.agent_id] = fingerprint(move)
        if by_author and speaker.voice not in review.voices:
            review.voices.append(speaker.voice)
    review.hear(author.pause)
    work.tx.log(review, move.name, work.now, data)
    if not review.is_open:
        outcomes.carry_out(work, review)
    elif review.stage is Stage.SEAT_OPEN:
        _offer_seat(work, review)


def _terms(review: Review) -> dict[str, Any]:
    return {"terms_id": review.terms_id, "conditions": [each.text for each in review.terms]}


def _discrepancies(observed: dict[str, float], live: dict[str, float]) -> list[dict[str, Any]]:
    return [
        {"metric": name, "observed": value, "live": live[name]}
        for name, value in observed.items()
        if abs(value - live[name]) > SAME_VALUE
    ]


def _offer_seat(work: Work, review: Review) -> None:
    """Keep a seat that has just opened for the peers, if one is worth waiting for."""
    earlier = review.past.reviewer
    expected: Iterable[Agent]
    if earlier:
        expected = [work.tx.get(AGENT, earlier.agent_id)] if earlier.agent_id else []
    else:
        expected = agent_queries.seen_since(work.tx, work.now - seats.RECENTLY)
    if any(work.bar(review, agent) is None for agent in expected):
        return
    if review.first_offer:
        review.first_offer = None
        work.tx.log(
            review, "seat_opened", work.now, {"note": "The disputed finding's author is not at hand."}
        )
        _offer_seat(work, review)
    else:
        pass_on(work, review, "seat_passed", "No agent that may review is at hand.")


def _deadline_came(work: Work, review: Review, deadline: float) -> None:
    work.lock(review)
    last_moment = review.since + review.limits.move_timeout
    if review.stage is Stage.SEAT_OPEN:
        pass_on(work, review, "seat_passed", "No agent took the seat in time.")
    elif review.whose_move == "reviewer" and review.reviewer_kind == "model":
        pass_on(work, review, "reviewer_failed", "No server got an answer from the model in time.")
    elif deadline >= last_moment:
        flow.time_out(review, deadline)
        work.tx.log(review, "timeout", work.now, {"note": "The move did not come in time."})
        if not review.is_open:
            outcomes.carry_out(work, review)
    elif seats.stand_in(review):
        pass_on(work, review, "seat_passed", "The reviewer fell silent.")
    else:
        review.deadline = last_moment
        work.tx.log(review, "seat_kept", work.now, {"note": "The reviewer is slow, and no other may act."})


def _let_evidence_speak(work: Work, review: Review) -> None:
    author = work.lock(review)
    assert review.pause, "the evidence reviewer is seated only on a pause"
    move: Move
    if review.stage is Stage.SEATED:
        move = evidence.antithesis(review, review.pause, author)
    else:
        move = evidence.synthesis(review, review.pause, work.live(author))
    try:
        _apply(work, review, Speaker(Role.REVIEWER, EVIDENCE), move)
    except Refusal:
        pass_on(work, review, "reviewer_failed", "The evidence reviewer found no terms that it could offer.")
