"""The forms. The button that was pressed names the act, and each act is one use case."""

from collections.abc import Callable
from functools import partial

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.operator import acting
from dialectic_mcp.service.operator.acting import Submission
from dialectic_mcp.service.views import cases
from dialectic_mcp.service.work import Work
from dialectic_mcp.web.console.pages import Shown
from dialectic_mcp.web.console.visits import Visit

# Each act's use case, and the reason that is recorded if none is typed. An argument needs the operator's own.
ACTS: dict[str, tuple[Callable[[Work, Submission], str], str]] = {
    "approve": (partial(acting.decide, outcome="resume"), "Approved in the console"),
    "block": (partial(acting.decide, outcome="block"), "Blocked in the console"),
    "object": (acting.raise_concerns, ""),
    "agree": (partial(acting.answer, agrees=True), ""),
    "disagree": (partial(acting.answer, agrees=False), ""),
    "met": (partial(acting.judge, met=True), "Judged in the console"),
    "not-met": (partial(acting.judge, met=False), "Judged in the console"),
    "pause": (acting.pause, "Paused in the console"),
    "resume": (acting.resume, "Resumed in the console"),
    "revoke": (acting.revoke, "Revoked in the console"),
}


def act(visit: Visit) -> str:
    """Carry out what a form asks, and return a sentence that says what was done."""
    basis = cases.Basis(visit.text("pause_id"), visit.text("terms_id"), visit.text("detail"))
    if visit.text("act") == "restore":
        # It works on files, so it runs in no transaction.
        return acting.restore(visit.copies(), Submission(visit.text("target"), basis, ""), visit.text("path"))
    if visit.text("act") not in ACTS:
        raise Refusal("invalid_argument", "the form names nothing to do. Press one of its buttons.")
    use_case, stock_reason = ACTS[visit.text("act")]
    sent = Submission(
        target=visit.text("target"),
        basis=basis,
        reason=visit.text("reason") or stock_reason,
        by=visit.visitor.name,
        terms=visit.lines("terms"),
        concerns=visit.lines("concerns"),
        claim=visit.text("claim") or None,
        defects=visit.lines("defects"),
        closes=tuple(name for name in visit.fields if name.startswith("concern-")),
    )
    return visit.service.write(use_case, sent)


def check_terms(visit: Visit) -> Shown:
    """Show how the terms in a form are read. This changes nothing."""
    checked = visit.service.read(cases.check_terms, visit.text("agent"), visit.lines("terms"))
    return "checked", {"checked": checked}
