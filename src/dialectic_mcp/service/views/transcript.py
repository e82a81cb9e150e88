"""A review's transcript as a person should read it, also where its stored form would mislead.

The record names the author on a review that the operator opened, and dates a missed deadline by the call
that noticed it.
"""

from collections.abc import Sequence
from dataclasses import field
from datetime import datetime
from typing import Any

from dialectic_mcp.rules.clipping import clipped, condensed, flattened
from dialectic_mcp.rules.conditions.terms import differences
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.service.agents import agent_views
from dialectic_mcp.service.replies import timestamp
from dialectic_mcp.service.views import terms
from dialectic_mcp.service.views.terms import TermLine
from dialectic_mcp.service.views.wording import Fact, counted
from dialectic_mcp.service.views.work_under_review import place_of

# An entry as `get_session` gives it.
StoredEntry = dict[str, Any]

LONGEST_CLAIM = 120
# For each entry that a deadline can cause: the field of `Limits` that says how long the wait was.
_WAITS = {
    "timeout": "move_timeout",
    "seat_passed": "peer_wait",
    "seat_kept": "peer_wait",
    "reviewer_failed": "model_wait",
}
# These leave the review in its stage, so the wait goes on.
_SAME_STAGE = ("seat_kept", "model_named", "answers_read", "loss_changed", "loss_shown")
_ENDS = {"block": "blocks", "escalate": "asks for the operator", "withdraw": "withdraws"}
_SEAT_GOES_TO = {
    "evidence": "the evidence reviewer",
    "model": "the model",
    "operator": "the operator",
    "next": "whoever takes it",
}


@immutable
class TranscriptEntry:
    """What somebody did in a review. With no speaker it is the server's aside, and `deed` a whole sentence."""

    move: str
    at: str
    deed: str
    speaker: str | None = None
    is_authors: bool = False
    # The speaker's own words.
    text: str | None = None
    facts: list[Fact] = field(default_factory=list)
    # The claims that a thesis was split into, after its root cause.
    claims: list[Fact] = field(default_factory=list)
    # The first terms that were proposed. Later ones are among the facts, as what was added and removed.
    terms: list[TermLine] = field(default_factory=list)


def opened_by_operator(stored: Sequence[StoredEntry]) -> bool:
    """Say whether the operator opened the review, which it does only to set terms on a resume."""
    # Every call of an agent's has a proof.
    return stored[0]["move"] == "request" and "proof" not in stored[0]


def entries(review: Review, stored: Sequence[StoredEntry]) -> list[TranscriptEntry]:
    """Word a review's transcript."""
    found = []
    terms_before = None
    claims = {each.id: each.text for each in review.claims}
    for entry in _with_deadlines_dated(review, stored):
        claims |= {each["id"]: each["text"] for each in entry.get("claims", ())}
        terms_after = entry.get("terms_id", terms_before)
        if entry["move"] == "decision" and entry["outcome"] == "resume":
            terms_after = review.terms_id
        deed = _deed(entry, has_new_terms=terms_after != terms_before)
        if deed is None:
            found.append(TranscriptEntry(entry["move"], entry["at"], _aside(review, entry)))
            continue
        first_terms = review.terms_of(terms_after) if terms_after and not terms_before else ()
        found.append(
            TranscriptEntry(
                move=entry["move"],
                at=entry["at"],
                deed=deed,
                speaker=entry["agent"],
                is_authors=entry.get("role") == "author" or entry["move"] == "evidence",
                text=entry.get("reasoning") or entry.get("note"),
                facts=[*_facts(review, entry, claims), *_changes(review, terms_before, terms_after)],
                claims=[] if review.of_work else _claims(entry),
                terms=terms.lines(map(agent_views.condition_view, first_terms)),
            )
        )
        terms_before = terms_after
    return found


def _deed(entry: StoredEntry, *, has_new_terms: bool) -> str | None:
    """Say what a speaker did, or return None for an entry that is told as an aside."""
    match entry["move"]:
        case "thesis":
            return "states a thesis"
        case "antithesis":
            concerns = len(entry["concerns"])
            raised = f"raises {counted(concerns, 'concern')}" if concerns else "has no objection"
            return f"as its own critic {raised}" if entry["role"] == "critic" else raised
        case "synthesis" if entry.get("answers"):
            return "answers"
        case "synthesis" if entry["agrees"]:
            return "would agree on other terms" if has_new_terms else "agrees"
        case "synthesis":
            return "disagrees, and proposes other terms" if has_new_terms else "disagrees"
        case "end":
            return _ENDS[entry["end"]]
        case "decision":
            return f"decides: {entry['outcome']}"
        case "evidence":
            return f"gives evidence for {entry['condition_id']}"
        case "judgement":
            return f"judges {entry['condition_id']} {'met' if entry['met'] else 'not met'}"
    return None


def _aside(review: Review, entry: StoredEntry) -> str:
    """Tell the opening of a review, or an entry that the server made, such as a change of reviewer."""
    match entry["move"]:
        case "request" if opened_by_operator([entry]):
            return "The operator opens a review, to set terms."
        case "request" if review.finding_id:
            return f"A finding by {entry['agent']} goes to review."
        case "request":
            return f"{entry['agent']} asks for a review."
        case "terms_bound":
            return "The terms are in force."
    sentence: str = entry.get("note") or f"{entry['move'].replace('_', ' ').capitalize()}."
    if term_id := entry.get("condition_id"):
        sentence = f"Term {term_id}: {sentence}"
    if heir := entry.get("passed_to"):
        sentence += f" The seat goes to {_SEAT_GOES_TO.get(heir, heir)}."
    return sentence


def _claims(entry: StoredEntry) -> list[Fact]:
    """List the claims of a thesis, but for its root cause."""
    claims = [Fact(each["id"], each["text"]) for each in entry.get("claims", ())]
    return claims[1:] if "root_cause" in entry else claims


def _facts(review: Review, entry: StoredEntry, claims: dict[str, str]) -> list[Fact]:
    """List a move's root cause, concerns, misquoted metrics, and the concerns that it answers."""
    facts = []
    if "root_cause" in entry:
        facts.append(Fact(entry["claims"][0]["id"], entry["root_cause"], "root cause"))
    for concern in entry.get("concerns", ()):
        remark = place_of(concern.get("path"), concern.get("line")) or _against(review, concern, claims)
        facts.append(Fact(concern["id"], concern["text"], remark, concern.get("severity", "")))
    facts += [Fact(each["concern"], each["note"], word=each["answer"]) for each in entry.get("answers", ())]
    for each in entry.get("discrepancies", ()):
        misquoted = f"{each['metric']} as {each['observed']:g}, where the server had {each['live']:g}"
        facts.append(Fact("Quotes", misquoted))
    if named := entry.get("addresses"):
        facts.append(Fact("Names" if entry["move"] == "end" else "Answers", ", ".join(named)))
    return facts


def _against(review: Review, concern: StoredEntry, claims: dict[str, str]) -> str:
    """Say which claim a concern contradicts, and whether the reviewer or the server chose it."""
    claim = concern.get("claim")
    if claim is None:
        return ""
    is_guess = any(each.id == concern["id"] and each.inferred for each in review.concerns)
    link = f"the server's guess: {claim}" if is_guess else f"against {claim}"
    if claim not in claims:
        return link
    return f"{link}, {clipped(flattened(condensed(claims[claim])), LONGEST_CLAIM)}"


def _changes(review: Review, before: str | None, after: str | None) -> list[Fact]:
    if before is None or after is None:
        return []
    added, removed = differences(review.terms_of(after), review.terms_of(before))
    return [
        *(Fact("Drops", each, kind="removed") for each in removed),
        *(Fact("Adds", each, kind="added") for each in added),
    ]


def _with_deadlines_dated(review: Review, stored: Sequence[StoredEntry]) -> list[StoredEntry]:
    """Date each missed deadline by when it came. No daemon keeps time, so it may be noticed days later."""
    dated = []
    since = review.opened_at
    evidence_at = {each.id: each.evidence_at for each in review.agreed}
    for entry in stored:
        move = entry["move"]
        due = noticed = datetime.fromisoformat(entry["at"]).timestamp()
        if move == "seat_passed" and review.of_work:
            due = since + review.limits.move_timeout
        elif move in _WAITS:
            due = since + getattr(review.limits, _WAITS[move])
        elif move == "evidence_unjudged" and (given := evidence_at.get(entry["condition_id"])):
            due = given + review.limits.evidence_timeout
        dated.append(entry | {"at": timestamp(due)} if due < noticed else entry)
        if move not in _SAME_STAGE:
            since = noticed
    # Evidence for several terms can lapse in another order than it was noticed in.
    lapsed = [place for place, entry in enumerate(dated) if entry["move"] == "evidence_unjudged"]
    if lapsed:
        start = lapsed[0] - 1
        dated[start:] = sorted(dated[start:], key=lambda entry: entry["at"])
    return dated
