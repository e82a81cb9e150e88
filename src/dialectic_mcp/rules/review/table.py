"""The whole protocol: in each stage, who may do what, and where it leads. What is absent is refused."""

from enum import StrEnum
from typing import Literal

Phase = Literal["thesis", "antithesis", "synthesis", "escalated", "resolved"]
WhoseMove = Literal["author", "reviewer", "either", "operator", "nobody"]


class Stage(StrEnum):
    """Where a review is. Replies show it only as a phase and whose move it is (`SHOWN`)."""

    THESIS = "thesis"
    SEAT_OPEN = "seat_open"
    SEATED = "seated"
    EITHER_DUE = "either_due"
    AUTHOR_DUE = "author_due"
    REVIEWER_DUE = "reviewer_due"
    NO_REVIEWER = "no_reviewer"
    ESCALATED = "escalated"
    RESOLVED = "resolved"
    INNER_THESIS = "inner_thesis"
    CRITIC_DUE = "critic_due"
    ANSWER_DUE = "answer_due"


class Role(StrEnum):
    """Who takes an act."""

    AUTHOR = "author"
    REVIEWER = "reviewer"
    # An agent that is neither side yet, and asks for the seat.
    NEWCOMER = "newcomer"
    OPERATOR = "operator"
    SERVER = "server"


class Act(StrEnum):
    """What moves a review from one stage to the next: a side's move, a decision or a step of the server."""

    THESIS = "thesis"
    ANTITHESIS = "antithesis"
    # What a synthesis amounts to: talks go on, both sides agree, they agree but the operator
    # must confirm, or the rounds are used up.
    OFFER = "offer"
    AGREE = "agree"
    CONFIRM = "confirm"
    EXHAUST = "exhaust"
    BLOCK = "block"
    ESCALATE = "escalate"
    WITHDRAW = "withdraw"
    DECIDE = "decide"
    TIMEOUT = "timeout"
    # The seat goes to the model or the evidence reviewer, is offered to peers again, or finds nobody.
    ASSIGN = "assign"
    REOPEN = "reopen"
    STRAND = "strand"
    # Another agent takes the seat of a review of work, to judge the author's answers.
    TAKE_OVER = "take_over"


Row = dict[tuple[Role, Act], Stage]
S, R, A = Stage, Role, Act


def _ends(*sides: Role) -> Row:
    """Return the entries that end a review early: a withdrawal, a decision, and these sides' block or escalation."""
    row = {(R.AUTHOR, A.WITHDRAW): S.RESOLVED, (R.OPERATOR, A.DECIDE): S.RESOLVED}
    for side in sides:
        row |= {(side, A.BLOCK): S.RESOLVED, (side, A.ESCALATE): S.ESCALATED}
    return row


def _synthesis(side: Role, then: Stage) -> Row:
    """Return the entries for one side's synthesis. If the talks go on, they go to `then`."""
    return {
        (side, A.OFFER): then,
        (side, A.AGREE): S.RESOLVED,
        (side, A.CONFIRM): S.ESCALATED,
        (side, A.EXHAUST): S.RESOLVED,
    }


_TAKE_SEAT: Row = {(R.NEWCOMER, A.ANTITHESIS): S.EITHER_DUE, (R.OPERATOR, A.ANTITHESIS): S.EITHER_DUE}
_TAKE_OVER: Row = {(R.NEWCOMER, A.TAKE_OVER): S.REVIEWER_DUE}
_PASS_SEAT: Row = {(R.SERVER, A.ASSIGN): S.SEATED, (R.SERVER, A.STRAND): S.NO_REVIEWER}
_TALKS: Row = {
    **_ends(R.AUTHOR, R.REVIEWER),
    **_TAKE_SEAT,
    **_PASS_SEAT,
    (R.SERVER, A.REOPEN): S.SEAT_OPEN,
}
_INNER_ENDS: Row = {
    (R.AUTHOR, A.BLOCK): S.RESOLVED,
    (R.AUTHOR, A.WITHDRAW): S.RESOLVED,
    (R.SERVER, A.TIMEOUT): S.RESOLVED,
}

TABLE: dict[Stage, Row] = {
    S.THESIS: {
        **_ends(R.AUTHOR),
        (R.AUTHOR, A.THESIS): S.SEAT_OPEN,
        (R.SERVER, A.ESCALATE): S.ESCALATED,
        (R.SERVER, A.TIMEOUT): S.RESOLVED,
    },
    S.SEAT_OPEN: {**_ends(R.AUTHOR), **_TAKE_SEAT, **_TAKE_OVER, **_PASS_SEAT},
    S.SEATED: {
        **_ends(R.AUTHOR),
        **_PASS_SEAT,
        (R.SERVER, A.REOPEN): S.SEAT_OPEN,
        (R.REVIEWER, A.ANTITHESIS): S.EITHER_DUE,
        (R.OPERATOR, A.ANTITHESIS): S.EITHER_DUE,
    },
    S.EITHER_DUE: {
        **_TALKS,
        (R.AUTHOR, A.OFFER): S.REVIEWER_DUE,
        (R.REVIEWER, A.OFFER): S.AUTHOR_DUE,
        (R.SERVER, A.TIMEOUT): S.ESCALATED,
        # Only in a review of work, whose thesis accepts its own terms, and whose defects wait for the author.
        (R.REVIEWER, A.AGREE): S.RESOLVED,
        (R.REVIEWER, A.CONFIRM): S.ESCALATED,
        (R.SERVER, A.BLOCK): S.RESOLVED,
    },
    S.AUTHOR_DUE: {**_TALKS, **_synthesis(R.AUTHOR, S.REVIEWER_DUE), (R.SERVER, A.TIMEOUT): S.RESOLVED},
    S.REVIEWER_DUE: {
        **_TALKS,
        **_TAKE_OVER,
        **_synthesis(R.REVIEWER, S.AUTHOR_DUE),
        (R.SERVER, A.TIMEOUT): S.ESCALATED,
    },
    S.NO_REVIEWER: {**_ends(R.AUTHOR), **_TAKE_SEAT},
    S.ESCALATED: {
        **_ends(R.AUTHOR, R.REVIEWER),
        (R.AUTHOR, A.THESIS): S.ESCALATED,
        (R.OPERATOR, A.ANTITHESIS): S.EITHER_DUE,
    },
    S.RESOLVED: {},
    S.INNER_THESIS: {**_INNER_ENDS, (R.AUTHOR, A.THESIS): S.CRITIC_DUE},
    S.CRITIC_DUE: {**_INNER_ENDS, (R.AUTHOR, A.ANTITHESIS): S.ANSWER_DUE},
    S.ANSWER_DUE: {
        **_INNER_ENDS,
        (R.AUTHOR, A.OFFER): S.CRITIC_DUE,
        (R.AUTHOR, A.AGREE): S.RESOLVED,
        (R.AUTHOR, A.EXHAUST): S.RESOLVED,
    },
}

# How each stage reads in a reply.
SHOWN: dict[Stage, tuple[Phase, WhoseMove]] = {
    S.THESIS: ("thesis", "author"),
    S.SEAT_OPEN: ("antithesis", "reviewer"),
    S.SEATED: ("antithesis", "reviewer"),
    S.EITHER_DUE: ("synthesis", "either"),
    S.AUTHOR_DUE: ("synthesis", "author"),
    S.REVIEWER_DUE: ("synthesis", "reviewer"),
    S.NO_REVIEWER: ("escalated", "operator"),
    S.ESCALATED: ("escalated", "operator"),
    S.RESOLVED: ("resolved", "nobody"),
    S.INNER_THESIS: ("thesis", "author"),
    S.CRITIC_DUE: ("antithesis", "author"),
    S.ANSWER_DUE: ("synthesis", "author"),
}
TALKING = (S.EITHER_DUE, S.AUTHOR_DUE, S.REVIEWER_DUE)


def allows(stage: Stage, role: Role, act: Act) -> bool:
    """Say whether the table has an entry for this role and act in this stage."""
    return (role, act) in TABLE[stage]
