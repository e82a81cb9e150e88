"""Asking the operator for an antithesis and a synthesis. A refused answer is asked for again."""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import count
from typing import TypeVar

from dialectic_mcp.cli.arguments import text_of
from dialectic_mcp.cli.common import note
from dialectic_mcp.cli.pages import receipts
from dialectic_mcp.cli.pages.layout import Page
from dialectic_mcp.cli.pages.reviews import show_review
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.review import text
from dialectic_mcp.rules.review.model import ThesisClaim
from dialectic_mcp.rules.review.moves import Antithesis, Synthesis
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.operator import deciding
from dialectic_mcp.service.replies import SessionReply
from dialectic_mcp.service.views import reviews

T = TypeVar("T")

_CHOICES = ("agree", "counter", "disagree", "wait")
# The refusals that another answer can mend.
_MENDABLE = ("bad_conditions", "weak_argument", "invalid_argument", "too_large")


def interview(service: Service, session_id: str) -> None:
    """Show a review, then prompt for the operator's moves and record them."""
    page, review = Page(), reviews.as_of_now(service, session_id)
    session = review.session
    show_review(page, review, commands=False)
    page.blank()
    if obstacle := _obstacle(session):
        page.line(obstacle)
        return
    version = len(session.transcript)
    try:
        if session.subject:
            session = _until_accepted(partial(_verdict_on_work, service, session))
        elif not deciding.has_seat(session):
            page.line(("Your antithesis.", "bold"), " It takes the seat. Ctrl-C leaves without it.")
            session = _until_accepted(partial(_antithesis, service, session))
            page.blank()
        if not session.subject:
            page.line(("Your synthesis.", "bold"), " It resolves once both sides agree on the same terms.")
            # The terms that were shown, whatever the author has proposed since.
            session = _synthesis(service, session, review.session.terms_id)
    except EOFError:
        page.blank()
        if len(session.transcript) == version:
            note("No move was made. To give one by flags, see `dialectic review --help`.")
    if len(session.transcript) > version:
        page.blank()
        receipts.moved(service.read(reviews.by_id, session.session_id))


def _obstacle(session: SessionReply) -> str | None:
    """Say why the operator cannot move in this review now, if that is so."""
    decide = f"To end it now, use `dialectic decide {session.session_id}`."
    if session.mode == "internal":
        return "An internal review decides nothing, so it has no seat for you."
    if session.phase == "resolved":
        return "This review has ended, so there is nothing to answer."
    if not session.claims:
        return f"There is no thesis to answer yet. {decide}"
    if deciding.has_seat(session) and session.whose_move == "author":
        return f"It is the author's move. {decide}"
    return None


def _antithesis(service: Service, session: SessionReply) -> SessionReply:
    reasoning = _until_accepted(_reasoning)
    claims = [ThesisClaim(each.id, each.text) for each in session.claims]
    concerns, contradicts = [], []
    for concern in _several("Concern"):
        concerns.append(concern)
        contradicts.append(_until_accepted(partial(_claim, concern, claims)))
    move = Antithesis(reasoning, tuple(concerns), tuple(contradicts))
    return service.write(deciding.review_as_operator, session.session_id, move)


def _verdict_on_work(service: Service, session: SessionReply) -> SessionReply:
    """Ask which concerns are settled, and for new defects. With nothing left open, the operator agrees."""
    still_open = [each.id for each in session.concerns if each.open]
    closes = tuple(each for each in still_open if _ask(f"Close {each}? [y/N]").lower().startswith("y"))
    print(
        f"Write each new defect as `{'PATH:LINE' if session.trigger == 'changes' else 'LINE'}: what goes wrong`."
    )
    typed = tuple(_several("Defect"))
    agrees = len(closes) == len(still_open)
    move = Synthesis(_until_accepted(_reasoning), agrees, terms_id=session.terms_id, addresses=closes)
    assert session.subject
    return service.write(deciding.argue, session.session_id, move, typed, version=session.subject.version)


def _claim(concern: str, claims: list[ThesisClaim]) -> str:
    """Ask which claim a concern contradicts, offering the likeliest."""
    likely = text.nearest_claim(concern, claims).id
    given = _ask(f"  It contradicts [{likely}]") or likely
    return text.read_ids([given], "claim", [each.id for each in claims], "that")[0]


def _synthesis(service: Service, session: SessionReply, terms_id: str | None) -> SessionReply:
    reasoning = None
    while (choice := _until_accepted(_choice)) != "wait":
        conditions = tuple(_several("Condition")) if choice == "counter" else ()
        if choice == "counter" and not conditions:
            continue
        reasoning = _until_accepted(partial(_reasoning, reasoning))
        move = Synthesis(reasoning, choice != "disagree", conditions, terms_id if choice == "agree" else None)
        try:
            return service.write(deciding.answer_as_operator, session.session_id, move)
        except Refusal as refusal:
            _tell(refusal)
    return session


def _choice() -> str:
    given = _ask("(a)gree on these terms, (c)ounter with others, (d)isagree, or (w)ait").lower()
    for choice in _CHOICES:
        if given and choice.startswith(given):
            return choice
    raise Refusal("invalid_argument", "answer a, c, d or w.")


def _reasoning(earlier: str | None = None) -> str:
    reasoning = _ask("Reasoning [as before]" if earlier else "Reasoning") or earlier or ""
    text.require_substance(reasoning, ())
    return reasoning


def _several(noun: str) -> Iterator[str]:
    for number in count(1):
        if not (given := _ask(f"{noun} {number} (empty to go on)")):
            return
        yield given


def _ask(prompt: str) -> str:
    answer = input(f"{prompt}: ").strip()
    if not sys.stdin.isatty():
        print()
    return text_of(answer)


def _until_accepted(attempt: Callable[[], T]) -> T:
    """Repeat `attempt` for as long as it meets a refusal that another answer can mend."""
    while True:
        try:
            return attempt()
        except Refusal as refusal:
            _tell(refusal)


def _tell(refusal: Refusal) -> None:
    """Print a refusal that another answer can mend, and raise any other."""
    if refusal.code not in _MENDABLE:
        raise refusal
    note(refusal)
