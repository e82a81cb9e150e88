"""What each move does to a review, whoever plays it. `agree` is the one path to agreement."""

from dialectic_mcp.rules.clipping import clipped
from dialectic_mcp.rules.conditions.live import Live
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.review import flow, offers, praise, text
from dialectic_mcp.rules.review.critic import require_real_objection
from dialectic_mcp.rules.review.model import Concern, Review, Seat, Stance
from dialectic_mcp.rules.review.moves import Antithesis, Ending, Synthesis, Thesis
from dialectic_mcp.rules.review.table import Act, Role, Stage

SYNTHESIS_KEPT = 2000


def thesis(review: Review, role: Role, move: Thesis, live: Live, now: float) -> None:
    """Record the author's thesis: check its conditions, and split its words into claims."""
    flow.require(review, role, move.act)
    root_cause = move.root_cause or ""
    if not text.words(move.reasoning):
        raise Refusal("invalid_argument", "reasoning is empty. Say what happened, or what you mean to do.")
    if review.pause and not text.words(root_cause):
        raise Refusal("invalid_argument", "the review of a pause needs a root_cause. Say what caused it.")
    offer = offers.propose(review, move.conditions, live)
    offers.table(review, offer)
    if review.of_work:
        review.terms_by[Role.AUTHOR] = offer.id
    review.root_cause = move.root_cause
    review.claims = text.split_claims(root_cause, move.reasoning)
    for carried in review.concerns:
        carried.claim, carried.inferred = text.nearest_claim(carried.text, review.claims).id, True
    review.said += [text.gist(move.reasoning), text.gist(root_cause)]
    flow.step(review, role, move.act, now)


def antithesis(review: Review, role: Role, seat: Seat, move: Antithesis, now: float) -> None:
    """Raise concerns. A new reviewer starts the talks afresh: no earlier agreement carries over."""
    require_antithesis(review, role, move)
    _require_no_work(move)
    claims = contradicted(review, move)
    if review.mode == "internal":
        require_real_objection(review, move)
    else:
        praise.require_reason(review, seat, move)
        flow.reopen_assumed(review)
        review.stance, review.syntheses, review.resisted = None, 0, False
    for words, claim in zip(move.concerns, claims, strict=True):
        step = move.quotes.get(words)
        review.concerns.append(
            Concern(review.next_concern_id, words, claim, inferred=not move.contradicts, step=step)
        )
    review.said += map(text.gist, (move.reasoning, *move.concerns))
    review.seat, review.answered = seat, True
    flow.step(review, role, move.act, now)


def require_antithesis(review: Review, role: Role, move: Antithesis) -> None:
    """Refuse an antithesis that is out of turn, or that has no reasoning."""
    flow.require(review, role, move.act)
    if not review.claims:
        raise Refusal("not_your_move", f"review {review.id} has no thesis yet. Wait for it, or decide.")
    if not text.words(move.reasoning):
        raise Refusal("weak_argument", "reasoning is empty. Say how you read the thesis and the evidence.")


def synthesis(review: Review, side: Role, move: Synthesis, live: Live, now: float) -> None:
    """Apply a synthesis: an offer or acceptance of terms or, in an internal review, an answer to the critic."""
    flow.require(review, side, move.act)
    _require_no_work(move)
    if side is Role.REVIEWER:
        praise.require_reason(review, review.seat, move)
    # The evidence reviewer's words are predictable: an author must not be able to use them up.
    if not (side is Role.REVIEWER and review.reviewer_kind == "evidence"):
        text.require_substance(move.reasoning, review.said)
    addressed = named_concerns(review, move.addresses or ())
    if review.mode == "internal":
        _answer_critic(review, move, addressed, live, now)
    else:
        _negotiate(review, side, move, addressed, live, now)
    if side is Role.AUTHOR:
        review.synthesis = clipped(move.reasoning, SYNTHESIS_KEPT)


def _negotiate(
    review: Review, side: Role, move: Synthesis, addressed: list[Concern], live: Live, now: float
) -> None:
    """Apply one side's synthesis. The review resumes when it and the one before accept the same terms."""
    offer = offers.meant_by(review, move, live)
    terms_id = offer.id if offer else review.terms_id or ""
    other = review.stance
    agreed = move.agrees and other is not None and other.agrees and other.terms_id == terms_id
    if side is Role.REVIEWER and (not move.agrees or terms_id != review.terms_id):
        review.resisted = True
        flow.reopen_assumed(review)
    for concern in addressed:
        concern.open = concern.assumed = False
    if move.agrees and move.addresses is None:
        for concern in review.open_concerns:
            concern.open, concern.assumed = False, True
    review.countered = review.terms_id if terms_id != review.terms_id else None
    if offer:
        offers.table(review, offer)
    review.said.append(text.gist(move.reasoning))
    review.stance = Stance(side, move.agrees, terms_id)
    if side is Role.REVIEWER and move.agrees and review.seat:
        review.subject.accept(review.seat.key)
    review.syntheses += 1

    # The last synthesis of the last round may still be accepted, if it agrees to something.
    spare = 2 * review.limits.rounds - review.syntheses
    if agreed:
        agree(review, side, now)
    elif spare < 0 or (spare == 0 and not move.agrees):
        flow.finish(review, side, Act.EXHAUST, now, "block", "rounds")
    else:
        flow.step(review, side, Act.OFFER, now)


def agree(review: Review, side: Role, now: float) -> None:
    """End a review in which both sides accept the same terms: resume, or leave the last word to the operator."""
    if review.beyond_reviewer:
        flow.finish(review, side, Act.CONFIRM, now, "escalate", "policy")
    else:
        flow.finish(review, side, Act.AGREE, now, "resume", "agreement")


def end(review: Review, side: Role, move: Ending, now: float) -> None:
    """End a review early by a block, an escalation or the author's withdrawal."""
    if review.is_open and move.end == "withdraw" and side is not Role.AUTHOR:
        raise Refusal("not_eligible", 'only the author withdraws. Use end="block" or end="escalate".')
    if review.is_open and move.end == "escalate" and review.mode == "internal":
        raise Refusal(
            "invalid_argument",
            "an internal review decides nothing, so it cannot escalate. Call request_dialectic_review.",
        )
    flow.require(review, side, move.act)
    named = named_concerns(review, move.addresses)
    if move.end == "escalate":
        # A second escalation adds its reasoning to the transcript, and keeps the first one's cause.
        earlier = review.ended_by if review.stage is Stage.ESCALATED else None
        flow.finish(review, side, move.act, now, "escalate", earlier or "request")
    elif move.end == "withdraw":
        flow.finish(review, side, move.act, now, "block", "withdrawn")
    else:
        flow.finish(review, side, move.act, now, "block", "refutation")
        for concern in named:
            concern.open = True
        review.defeated_by = [concern.id for concern in named or review.open_concerns]


def _answer_critic(review: Review, move: Synthesis, addressed: list[Concern], live: Live, now: float) -> None:
    """Apply an internal synthesis: resolve if it answers every concern, or take it as a revised thesis."""
    missing = [concern.id for concern in review.open_concerns if concern not in addressed]
    if move.agrees and missing:
        raise Refusal(
            "weak_argument",
            f"a synthesis must answer every open concern, and addresses leaves out {', '.join(missing)}. "
            "Answer them and list them, or send agrees=false with a revised thesis.",
        )
    if move.conditions:
        offers.table(review, offers.propose(review, move.conditions, live))
    for concern in addressed:
        concern.open = False
    review.said.append(text.gist(move.reasoning))
    review.syntheses += 1
    if move.agrees:
        flow.finish(review, Role.AUTHOR, Act.AGREE, now, "resume", "synthesis")
    elif review.syntheses >= review.limits.rounds:
        flow.finish(review, Role.AUTHOR, Act.EXHAUST, now, "block", "rounds")
    else:
        # Numbering goes on, so that an earlier concern never seems to name a later claim.
        last = int(review.claims[-1].id.removeprefix("claim-"))
        review.claims = text.split_claims("", move.reasoning, first=last + 1)
        flow.step(review, Role.AUTHOR, Act.OFFER, now)


def _require_no_work(move: Antithesis | Synthesis) -> None:
    """Refuse the parts of a move that only a review of changes or a document has a use for."""
    if move.defects:
        raise Refusal("invalid_argument", "defects are for changes and documents. Send concerns here.")
    if isinstance(move, Synthesis) and (move.answers or move.document is not None):
        raise Refusal(
            "invalid_argument",
            "answers and document are for changes and documents. Answer in reasoning here.",
        )


def named_concerns(review: Review, given: tuple[str, ...], argument: str = "addresses") -> list[Concern]:
    """Return the concerns that an argument names, or refuse an id that the review lacks."""
    ids = text.read_ids(given, "concern", [concern.id for concern in review.concerns], argument)
    return [concern for concern in review.concerns if concern.id in ids]


def contradicted(review: Review, move: Antithesis) -> list[str]:
    """Return the id of the claim that each concern contradicts. An external review may infer them."""
    known = [claim.id for claim in review.claims]
    if not move.contradicts and review.mode == "external":
        return [text.nearest_claim(concern, review.claims).id for concern in move.concerns]
    if len(move.contradicts) != len(move.concerns):
        raise Refusal(
            "invalid_argument",
            f"contradicts needs one claim id for each of the {len(move.concerns)} concerns, in their order. "
            f"Choose from: {', '.join(known)}.",
        )
    return text.read_ids(move.contradicts, "claim", known, "contradicts")
