"""The terms on the table: checking them, naming them, and finding those that a synthesis means."""

import json
from collections.abc import Sequence
from dataclasses import replace
from hashlib import sha256

from dialectic_mcp.rules.agents.model import Pause
from dialectic_mcp.rules.conditions.check import check, recheck
from dialectic_mcp.rules.conditions.condition import Condition
from dialectic_mcp.rules.conditions.lift import how_to_lift, lifting_terms, lifts
from dialectic_mcp.rules.conditions.live import Live
from dialectic_mcp.rules.conditions.passing import THAT_COMMAND, answers
from dialectic_mcp.rules.conditions.terms import strictest, terms_key
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.review.model import Offer, Review
from dialectic_mcp.rules.review.moves import Synthesis


def lifts_pause(conditions: Sequence[Condition], pause: Pause, live: Live) -> bool:
    """Say whether the pause is automatic, and one sound condition rules out its cause."""
    sound = [each for each in conditions if each.problem is None]
    return pause.automatic and lifts(sound, pause.to_rule_out, live, pause.breached)


def suggested_terms(pause: Pause, live: Live) -> list[str]:
    """Return terms that lift this automatic pause with slack; after a breach, stricter ones than before."""
    earlier = strictest(pause.eased, [each for each in pause.agreed if each not in pause.breached])
    return lifting_terms(pause.to_rule_out, live, pause.breached, stricter_than=(*earlier, *pause.breached))


def quoted(texts: Sequence[str]) -> str:
    """Format canonical readings as a list that can be pasted into a call."""
    return json.dumps(list(texts), ensure_ascii=False)


def faults(conditions: Sequence[Condition]) -> str:
    """Describe each problem and its remedy, in the server's words only."""
    sentences = []
    for number, each in enumerate(conditions, 1):
        if not each.problem:
            continue
        sentences.append(f"Condition {number} is {each.problem}: {each.detail}")
        if each.suggestion and each.problem != "vague":
            sentences.append(f'Try "{each.suggestion}".')
    return " ".join(sentences)


def vet(conditions: Sequence[Condition], pause: Pause | None, live: Live) -> None:
    """Refuse terms that have a problem, or that would not lift the automatic pause under review."""
    message = faults(conditions)
    if pause and pause.automatic and not lifts_pause(conditions, pause, live):
        rule = how_to_lift(pause.to_rule_out, live, pause.breached)
        message += f" {rule} These would do: {quoted(suggested_terms(pause, live))}."
    if message:
        raise Refusal("bad_conditions", message.strip())


def make_offer(review: Review, conditions: Sequence[Condition]) -> Offer:
    """Make an offer without duplicates, whose id depends only on the review and on what the terms say."""
    subjects = (reading.subject for each in conditions for reading in each.readings)
    if THAT_COMMAND in subjects and not _failed(review):
        raise Refusal(
            "bad_conditions", "this review is not about a failing command. Name the command, in backticks."
        )
    key = "\n".join([review.id, *sorted(terms_key(conditions))])
    distinct = {terms_key([each]): each for each in conditions}
    return Offer(f"terms-{sha256(key.encode()).hexdigest()[:12]}", tuple(distinct.values()))


def propose(review: Review, texts: Sequence[str], live: Live) -> Offer:
    """Read and check conditions, and return them as an offer. Refuse them if they will not do."""
    # A reviewer's "that command" has to read as the author's did, or the same words would be other terms.
    offered = (reading for offer in review.offers for each in offer.conditions for reading in each.readings)
    named = next((each.subject for each in offered if answers(each, _failed(review))), None)
    conditions = check(texts, replace(live, failing_command=live.failing_command or named))
    vet(conditions, review.pause, live)
    return make_offer(review, conditions)


def table(review: Review, offer: Offer) -> None:
    """Make an offer the review's latest terms, and remember it if it is new."""
    if all(each.id != offer.id for each in review.offers):
        review.offers.append(offer)
    review.terms_id = offer.id


def meant_by(review: Review, move: Synthesis, live: Live) -> Offer | None:
    """Return the terms that a synthesis stands for, checked against the values of this moment."""
    named = _named(review, move.terms_id) if move.terms_id else None
    if move.conditions:
        listed = propose(review, move.conditions, live)
        if named and named.id != listed.id:
            raise Refusal(
                "stale_terms", "proposed_conditions and terms_id are different terms. Send only one."
            )
        return listed
    if named is None and move.agrees:
        if len(review.offers) > 1:
            raise Refusal(
                "stale_terms",
                "the terms have changed since the thesis. Read them with get_session, then accept them with "
                f'terms_id="{review.terms_id}", or list your own in proposed_conditions.',
            )
        named = review.offers[0]
    if named:
        vet(recheck(named.conditions, live), review.pause, live)
    return named


def _failed(review: Review) -> tuple[str, ...]:
    """Return the keys of the commands whose failure the review is about."""
    return review.pause.to_rule_out.commands if review.pause else ()


def _named(review: Review, terms_id: str) -> Offer:
    for offer in review.offers:
        if offer.id == terms_id.strip().lower():
            return offer
    raise Refusal(
        "stale_terms", f'this review has no such terms. The latest are terms_id="{review.terms_id}".'
    )
