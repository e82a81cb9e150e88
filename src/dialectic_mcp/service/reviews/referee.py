"""Playing a move, by anybody, and everything that follows from it without another call."""

from typing import Any

from dialectic_mcp.rules.agents.model import Agent, Voice
from dialectic_mcp.rules.conditions.live import Live
from dialectic_mcp.rules.eisv.state import metrics
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.events import of_reviews
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.review import argue, argue_work, deadlines, flow, seats
from dialectic_mcp.rules.review.model import EVIDENCE, Concern, Review, Seat
from dialectic_mcp.rules.review.moves import Antithesis, Move, Synthesis, Thesis, fingerprint
from dialectic_mcp.rules.review.table import TALKING, Role, Stage
from dialectic_mcp.service.agents.evidence import own_live
from dialectic_mcp.service.reviews import evidence_turns, frozen_work, outcomes
from dialectic_mcp.service.work import Work
from dialectic_mcp.store.kinds import AGENT

# An observed value is rounded by whoever quotes it; this much apart is still the same.
SAME_VALUE = 0.0501


@immutable
class Speaker:
    """Who makes a move. `seat` is where it sits, or would sit, as a reviewer."""

    role: Role
    seat: Seat
    # For an agent: who it is, and how that was proven.
    agent_id: str | None = None
    voice: Voice | None = None


def play(work: Work, review: Review, speaker: Speaker, move: Move) -> None:
    """Apply a move and all that follows from it.

    This is the one way in which a move changes a review. Its rules refuse before anything changes.
    """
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


def pass_on(work: Work, review: Review, why: str, *, failed: bool = False) -> None:
    """Give the seat to the next in line. `why`, and whether the reviewer `failed`, go into the transcript."""
    leaving = review.seat.name if review.seat else None
    seats.pass_on(review, work.now)
    event = of_reviews.ReviewerFailed if failed else of_reviews.SeatPassed
    nobody = "next" if review.stage is Stage.SEAT_OPEN else "operator"
    work.tx.log(review, event(agent=leaving, note=why, passed_to=review.reviewer_kind or nobody), work.now)


def unseat_if_held(work: Work, review: Review) -> None:
    """Take the seat from a reviewer that a pause now holds, and offer it again."""
    if review.stage not in TALKING or review.reviewer_id is None:
        return
    reviewer = work.tx.get(AGENT, review.reviewer_id)
    if seats.is_held_off(review, reviewer, work.hold_on(reviewer)):
        unseat(work, review, "The reviewer is held.")


def unseat(work: Work, review: Review, why: str) -> None:
    """Take the seat from its reviewer, with all that it agreed to, and offer it again."""
    work.lock(review)
    leaving = review.seat.name if review.seat else None
    seats.unseat(review, work.now)
    work.tx.log(review, of_reviews.SeatLost(agent=leaving, note=why), work.now)
    if review.stage is Stage.SEAT_OPEN:
        offer_again(work, review)


def offer_again(work: Work, review: Review) -> None:
    """Decide afresh whom an open seat waits for, and pass it on if that is nobody."""
    work.lock(review)
    _offer_seat(work, review)
    advance(work, review)


def _apply(work: Work, review: Review, speaker: Speaker, move: Move) -> None:
    """Apply one move by the rules of `argue`, log it, and act on a review that it ended or opened to peers."""
    author = work.lock(review)
    event = _argued(work, review, author, speaker, move)
    if review.of_work:
        # The same words may be a new move here, since the work behind them changes.
        review.latest.clear()
    if speaker.voice and speaker.agent_id:
        review.latest[speaker.agent_id] = fingerprint(move)
        if speaker.role is Role.AUTHOR and speaker.voice not in review.voices:
            review.voices.append(speaker.voice)
    review.hear(author.pause)
    work.tx.log(review, event, work.now)
    if not review.is_open:
        outcomes.carry_out(work, review)
    elif review.stage is Stage.SEAT_OPEN:
        _offer_seat(work, review)


def _argued(work: Work, review: Review, author: Agent, speaker: Speaker, move: Move) -> of_reviews.MoveMade:
    """Change the review as the move asks, and return the event that tells of it."""
    said = _speech(speaker, move)
    if isinstance(move, Thesis):
        argue.thesis(review, speaker.role, move, _live(work, author, speaker), work.now)
        claims = [of_reviews.ClaimData(id=each.id, text=each.text) for each in review.claims]
        return of_reviews.ThesisMade(**said, root_cause=move.root_cause, claims=claims, **_terms(review))
    earlier, was_open = len(review.concerns), review.open_concerns
    if isinstance(move, Antithesis):
        if review.of_work:
            flow.require(review, speaker.role, move.act)
            texts = frozen_work.require_texts(work, review)
            argue_work.antithesis(review, speaker.role, speaker.seat, move, texts, work.now)
        else:
            argue.antithesis(review, speaker.role, speaker.seat, move, work.now)
        return of_reviews.AntithesisMade(
            **said,
            concerns=[_concern_data(each) for each in review.concerns[earlier:]],
            observed_metrics=move.observed_metrics or None,
            discrepancies=_discrepancies(move.observed_metrics, author) or None,
        )
    if isinstance(move, Synthesis):
        live = _live(work, author, speaker)
        if review.of_work:
            said |= _synthesis_on_work(work, review, speaker, move, live)
        else:
            argue.synthesis(review, speaker.role, move, live, work.now)
        return of_reviews.SynthesisMade(
            **said,
            agrees=move.agrees,
            addresses=[each.id for each in was_open if not each.open],
            concerns=[_concern_data(each) for each in review.concerns[earlier:]] or None,
            **_terms(review),
        )
    argue.end(review, speaker.role, move, work.now)
    return of_reviews.EndingMade(**said, end=move.end, addresses=review.defeated_by or None)


def _synthesis_on_work(
    work: Work, review: Review, speaker: Speaker, move: Synthesis, live: Live
) -> dict[str, Any]:
    """Apply a synthesis in a review of work, and return what its event tells beyond that of any synthesis."""
    if speaker.role is Role.NEWCOMER:
        argue_work.take_over(review, speaker.seat, work.now)
    side = Role.AUTHOR if speaker.role is Role.AUTHOR else Role.REVIEWER
    flow.require(review, side, move.act)
    if side is Role.REVIEWER:
        texts = frozen_work.require_texts(work, review)
        argue_work.judge(review, move, texts, live, work.now)
        return {"version": texts.version}
    texts, answered = frozen_work.as_answered(work, review, move), review.open_concerns
    argue_work.answer(review, move, texts, live, work.now)
    if review.stage is Stage.REVIEWER_DUE:
        frozen_work.keep(work, review, texts)
    answers = [{"concern": each.id, "answer": each.answer, "note": each.note} for each in answered]
    return {"version": texts.version, "answers": answers or None}


def _concern_data(concern: Concern) -> of_reviews.ConcernData:
    data = of_reviews.ConcernData(id=concern.id, text=concern.text, claim=concern.claim)
    if defect := concern.defect:
        data["severity"], data["quote"] = defect.severity, defect.quote
        if defect.path:
            data["path"] = defect.path
        if defect.line:
            data["line"] = defect.line
    return data


def _live(work: Work, author: Agent, speaker: Speaker) -> Live:
    """Return the author's live values. A refusal may quote its failing command only to itself."""
    may_quote = speaker.role is Role.AUTHOR or speaker.seat == EVIDENCE
    return own_live(work, author) if may_quote else work.live(author)


def _speech(speaker: Speaker, move: Move) -> dict[str, Any]:
    """Return the fields that the events of all four moves share."""
    fields: dict[str, Any] = {"agent": speaker.seat.name, "reasoning": move.reasoning}
    if speaker.role is Role.AUTHOR:
        fields["role"] = "critic" if isinstance(move, Antithesis) else "author"
    else:
        fields |= {"role": "reviewer", "reviewer_kind": speaker.seat.kind}
    return fields | (vars(speaker.voice) if speaker.voice else {})


def _terms(review: Review) -> dict[str, Any]:
    return {"terms_id": review.terms_id, "conditions": [each.text for each in review.terms]}


def _discrepancies(observed: dict[str, float], author: Agent) -> list[of_reviews.DiscrepancyData]:
    """List the metrics that a reviewer quoted wrongly. Before the first check-in there are none to quote."""
    if not author.eisv.check_ins:
        return []
    live = metrics(author.eisv)
    return [
        of_reviews.DiscrepancyData(metric=name, observed=value, live=live[name])
        for name, value in observed.items()
        if abs(value - live[name]) > SAME_VALUE
    ]


def _offer_seat(work: Work, review: Review) -> None:
    """Keep a seat that has just opened for the peers, if one is worth waiting for.

    Work goes to the model at once, and with none its seat stays open.
    """
    if review.of_work:
        if seats.stand_in(review):
            pass_on(work, review, "The model reviews work at once.")
        return
    if work.has_peer_at_hand(review):
        return
    if review.first_offer:
        review.first_offer = None
        work.tx.log(
            review, of_reviews.SeatOpened(note="The disputed finding's author is not at hand."), work.now
        )
        _offer_seat(work, review)
    else:
        pass_on(work, review, "No agent that may review is at hand.")


def _deadline_came(work: Work, review: Review, deadline: float) -> None:
    """Act on a missed deadline: time the review out, give the reviewer longer, or pass the seat on."""
    work.lock(review)
    lapse = deadlines.lapse(review, deadline)
    if lapse.then == "time_out":
        flow.time_out(review, deadline)
        work.tx.log(review, of_reviews.TimedOut(note=lapse.note), work.now)
        if not review.is_open:
            outcomes.carry_out(work, review)
    elif lapse.then == "keep_seat":
        review.deadline = deadlines.last_moment(review)
        work.tx.log(review, of_reviews.SeatKept(note=lapse.note), work.now)
    else:
        pass_on(work, review, lapse.note, failed=lapse.then == "drop_model")


def _let_evidence_speak(work: Work, review: Review) -> None:
    """Play the evidence reviewer's move, or pass the seat on if the rules refuse it."""
    author = work.lock(review)
    move = evidence_turns.next_move(work, review, author)
    try:
        _apply(work, review, Speaker(Role.REVIEWER, EVIDENCE), move)
    except Refusal:
        pass_on(work, review, "The evidence reviewer found no terms that it could offer.", failed=True)
