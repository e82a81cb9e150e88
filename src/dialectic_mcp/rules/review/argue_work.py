"""What each move does to a review of work: changes, or a document.

Three rules bring it to an end. A defect has to quote the work. After the first round, only what changed since
can get a new blocking defect, unless that is critical. And each of the author's answers uses up a round, after
the last of which a person decides. Only the reviewer closes a concern, and only on a version that it has read.
"""

from collections.abc import Sequence
from dataclasses import replace

from dialectic_mcp.rules.clipping import clipped
from dialectic_mcp.rules.conditions.live import Live
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.masking import mask, secrets_in
from dialectic_mcp.rules.review import argue, flow, offers, praise, quotes, text
from dialectic_mcp.rules.review.frozen import Frozen
from dialectic_mcp.rules.review.model import Concern, Defect, Offer, Review, Seat, Stance
from dialectic_mcp.rules.review.moves import Antithesis, RaisedDefect, Synthesis
from dialectic_mcp.rules.review.subjects import ChangesSubject, WorkSubject
from dialectic_mcp.rules.review.table import Act, Role

# These give their verdict in a synthesis, so their antithesis alone resolves nothing.
_GIVE_A_VERDICT = ("model", "operator")
_LISTED = 8
_ELSEWHERE = (
    "needs as its path a file of subject.files. For a fault elsewhere, quote the changed line that causes it"
)


class NeedsFiles(Refusal):
    """A defect lies in a file that the work leaves as it is, and that an edge has to read first.

    An agent reads this only if its call came over HTTP.
    """

    def __init__(self, work: Frozen) -> None:
        super().__init__("weak_argument", f"nothing was recorded. Each defect {_ELSEWHERE}.")
        self.work = work


def antithesis(review: Review, role: Role, seat: Seat, move: Antithesis, work: Frozen, now: float) -> None:
    """Raise defects and concerns. With none that blocks, the review resumes on the author's terms."""
    argue.require_antithesis(review, role, move)
    _require_read(review, seat)
    praise.require_reason(review, seat, move)
    claims = argue.contradicted(review, move)
    defects = _found(review, move, work)
    for words, claim in zip(move.concerns, claims, strict=True):
        concern = Concern(review.next_concern_id, words, claim, inferred=not move.contradicts)
        review.concerns.append(concern)
        if review.answers and seat.kind != "operator":
            concern.close("noted")
    _raise(review, defects)
    review.said += map(text.gist, (move.reasoning, *move.concerns))
    review.seat, review.answered, review.stance = seat, True, None
    review.terms_by.pop(Role.REVIEWER, None)
    flow.step(review, role, move.act, now)
    if seat.kind in _GIVE_A_VERDICT:
        return
    if not review.open_concerns:
        _resume(review, Role.REVIEWER, now)
    elif review.answers >= review.limits.rounds and any(blocks for _, _, blocks in defects):
        flow.finish(review, Role.REVIEWER, Act.ESCALATE, now, "escalate", "rounds")


def take_over(review: Review, seat: Seat, now: float) -> None:
    """Seat another reviewer to judge the author's answers. The concerns and the rounds go on."""
    flow.require(review, Role.NEWCOMER, Act.TAKE_OVER)
    review.seat = seat
    review.terms_by.pop(Role.REVIEWER, None)
    flow.step(review, Role.NEWCOMER, Act.TAKE_OVER, now)


def judge(review: Review, move: Synthesis, work: Frozen, live: Live, now: float) -> None:
    """Apply the reviewer's synthesis: close concerns, raise defects, and end the review if nothing is left."""
    flow.require(review, Role.REVIEWER, move.act)
    assert review.seat, "a reviewer's move has a seat"
    if move.answers or move.document is not None:
        raise Refusal(
            "invalid_argument", "answers and document are the author's. Close concerns with addresses."
        )
    _require_read(review, review.seat)
    praise.require_reason(review, review.seat, move)
    text.require_substance(move.reasoning, review.said if move.agrees else ())
    addressed = argue.named_concerns(review, move.addresses or ())
    defects = _found(review, move, work)
    offer = offers.meant_by(review, move, live)

    for concern in review.open_concerns:
        if move.agrees or concern in addressed:
            concern.close("fixed" if _was_fixed(concern, work) else "withdrawn")
    _raise(review, defects)
    if offer:
        review.terms_by[Role.REVIEWER] = offer.id
    _record(review, Role.REVIEWER, move, offer)

    if not review.open_concerns and not _disputes_terms(review):
        _require_verdict_stands(review, move)
        _resume(review, Role.REVIEWER, now)
    elif _rounds_are_used(review) and (review.open_concerns or not move.agrees):
        flow.finish(review, Role.REVIEWER, Act.ESCALATE, now, "escalate", "rounds")
    else:
        flow.step(review, Role.REVIEWER, Act.OFFER, now)


def answer(review: Review, move: Synthesis, work: Frozen, live: Live, now: float) -> None:
    """Apply the author's synthesis: an answer to each open concern, and the work as it now is."""
    flow.require(review, Role.AUTHOR, move.act)
    assert isinstance(review.subject, WorkSubject)
    if move.defects:
        raise Refusal("invalid_argument", "defects are the reviewer's. Answer its concerns with answers.")
    changed = work.version != review.subject.version
    _take_answers(review, move, work)
    offer = offers.meant_by(review, move, live)
    if offer and (move.agrees or move.conditions):
        review.terms_by[Role.AUTHOR] = offer.id
    reviewer_agrees = review.stance is not None and review.stance.agrees
    _record(review, Role.AUTHOR, move, offer)
    review.synthesis = clipped(move.reasoning, argue.SYNTHESIS_KEPT)

    if reviewer_agrees and not (changed or review.open_concerns or _disputes_terms(review)):
        _resume(review, Role.AUTHOR, now)
    elif _rounds_are_used(review):
        flow.finish(review, Role.AUTHOR, Act.ESCALATE, now, "escalate", "rounds")
    else:
        review.answers += 1
        review.read_by = []
        review.subject = replace(review.subject, version=work.version, frozen_at=now)
        if isinstance(review.subject, ChangesSubject):
            review.subject.files = work.files
        flow.step(review, Role.AUTHOR, Act.OFFER, now)


def _take_answers(review: Review, move: Synthesis, work: Frozen) -> None:
    """Note the author's answer on each open concern, or refuse them all."""
    given = {argue.named_concerns(review, (each.concern,), "answers")[0].id: each for each in move.answers}
    if missing := [each.id for each in review.open_concerns if each.id not in given]:
        raise Refusal(
            "weak_argument",
            f"answers leaves out {', '.join(missing)}. Give each open concern "
            '{"concern": its id, "answer": "fixed" or "disputed", "note": what you changed, or why it is wrong}.',
        )
    assert isinstance(review.subject, WorkSubject)
    for concern in review.open_concerns:
        said = given[concern.id]
        # A carried concern may have been fixed before this review began.
        since = concern.version if concern.carried and not concern.answer else review.subject.version
        if said.answer == "fixed" and work.version == since:
            remedy = "Edit the files first" if work.root else "Send the whole revised text as document"
            raise Refusal(
                "weak_argument",
                f'{concern.id} is answered "fixed", but nothing has changed. {remedy}, or answer "disputed".',
            )
        if said.answer == "disputed" and not text.words(said.note):
            raise Refusal("weak_argument", f"{concern.id} is disputed with no note. Say why it is wrong.")
    for concern in review.open_concerns:
        concern.answer, concern.note = given[concern.id].answer, given[concern.id].note


def _found(review: Review, move: Antithesis | Synthesis, work: Frozen) -> list[tuple[str, Defect, bool]]:
    """Find each defect of a move in the work. Return its text, its place, and whether it blocks."""
    results, faults = [], []
    for number, each in enumerate(move.defects, 1):
        words = mask(each.text, secrets_in(each.quote))
        if not text.words(words):
            raise Refusal("weak_argument", f"defect {number} has no text. Say what goes wrong, and when.")
        if found := _place(each, work, insisted=move.keep_unquoted):
            in_reach = not review.answers or found.recent or each.severity == "critical"
            defect = Defect(found.quote, each.severity, found.path, found.line, found.removed)
            results.append((words, defect, each.severity != "minor" and in_reach))
        elif move.keep_unquoted:
            results.append((words, Defect(mask(each.quote), "minor", each.path, unverified=True), False))
        else:
            faults.append(f"Defect {number} {_not_found(each, work)}.")
    if faults:
        raise Refusal("weak_argument", f"nothing was recorded. {' '.join(faults[:_LISTED])}")
    return results


def _place(defect: RaisedDefect, work: Frozen, *, insisted: bool) -> quotes.Found | None:
    """Find a defect's quote. In a file that did not change, it has to be critical, or the model has `insisted`."""
    if quotes.path_in(work, defect.path) or not (insisted or defect.severity == "critical"):
        return quotes.find(work, defect.path, defect.quote)
    if defect.unchanged_text is None:
        raise NeedsFiles(work)
    return quotes.find_unchanged(quotes.plain_path(work, defect.path), defect.unchanged_text, defect.quote)


def _not_found(defect: RaisedDefect, work: Frozen) -> str:
    """Say why a defect's quote was not found, and what to send instead."""
    path = quotes.path_in(work, defect.path)
    if path is None and not defect.unchanged_text:
        return _ELSEWHERE
    if path and path not in work.texts:
        return "is in a file whose text is not shown. Give its path as the quote too"
    where = "that file, or in the lines removed from it" if work.root else "the document"
    return (
        f"quotes what does not stand in {where}. Copy one line or sentence exactly, or leave the defect out"
    )


def _raise(review: Review, defects: Sequence[tuple[str, Defect, bool]]) -> None:
    """Make a concern of each defect, and mark all new concerns with the version that they are about."""
    assert isinstance(review.subject, WorkSubject)
    for words, defect, blocks in defects:
        if any(each.text == words and each.defect == defect for each in review.open_concerns):
            continue
        review.concerns.append(Concern(review.next_concern_id, words, defect=defect))
        if not blocks:
            review.concerns[-1].close("noted")
    for concern in review.concerns:
        concern.version = concern.version or review.subject.version


def _record(review: Review, side: Role, move: Synthesis, offer: Offer | None) -> None:
    """Put a synthesis and its terms on the table."""
    review.countered = review.terms_id if offer and offer.id != review.terms_id else None
    if offer:
        offers.table(review, offer)
    review.said.append(text.gist(move.reasoning))
    review.stance = Stance(side, move.agrees, review.terms_id or "")


def _require_read(review: Review, seat: Seat) -> None:
    """Refuse an agent's move on answers and a version that it has not been shown."""
    if review.answers and seat.agent_id and seat.agent_id not in review.read_by:
        raise Refusal(
            "stale_terms",
            "the author has answered since you last read this review. "
            f'Read the answers and what changed with get_session(session_id="{review.id}"), then call again.',
        )


def _require_verdict_stands(review: Review, move: Synthesis) -> None:
    """Refuse a disagreement with nothing behind it, where taking it for a resume would be a false approval."""
    first_of_model = review.reviewer_kind == "model" and not review.answers
    if not move.agrees and (first_of_model or review.reviewer_kind == "operator"):
        raise Refusal(
            "weak_argument",
            "you disagree, but nothing blocks. Raise a major or critical defect that quotes the work, or agree.",
        )


def _was_fixed(concern: Concern, work: Frozen) -> bool:
    if concern.answer:
        return concern.answer == "fixed"
    return concern.version != work.version


def _disputes_terms(review: Review) -> bool:
    return review.terms_by.get(Role.REVIEWER) not in (None, review.terms_by[Role.AUTHOR])


def _rounds_are_used(review: Review) -> bool:
    """Say whether the author has had its last answer. With the operator in the seat there is nobody to go to."""
    return review.answers >= review.limits.rounds and review.reviewer_kind != "operator"


def _resume(review: Review, side: Role, now: float) -> None:
    """End the review on the terms that the author has accepted."""
    review.terms_id = review.terms_by[Role.AUTHOR]
    argue.agree(review, side, now)
