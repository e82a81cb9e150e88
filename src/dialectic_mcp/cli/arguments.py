"""The arguments that the operator's commands share, and their completion in a shell."""

import re
from collections.abc import Callable
from typing import TYPE_CHECKING, Annotated

import typer

from dialectic_mcp.cli.common import open_service
from dialectic_mcp.rules.errors import Refusal

if TYPE_CHECKING:
    from dialectic_mcp.service.work import Work

COMPLETIONS = 50
_UNITS = {
    "seconds": 1,
    "secs": 1,
    "minutes": 60,
    "mins": 60,
    "hours": 3600,
    "hrs": 3600,
    "days": 86400,
    "weeks": 604800,
}
_AGE_PART = re.compile(r"\s*(\d{1,9}(?:\.\d+)?)\s*([a-z]+)\s*")


def seconds_of(age: str) -> float:
    """Parse an age such as `90m`, `2h`, `1h30m` or `3 days` into seconds."""
    parts = [(float(number), _seconds_in(unit)) for number, unit in _AGE_PART.findall(age.lower())]
    unread = _AGE_PART.sub("", age.lower())
    if not parts or unread or not all(size for _, size in parts):
        raise typer.BadParameter(f"{age!r} is not an age such as 90m, 2h or 3d.")
    return sum(number * size for number, size in parts)


def _seconds_in(unit: str) -> int:
    """Return the length of the unit whose name starts so, or 0 if there is none."""
    return next((size for name, size in _UNITS.items() if name.startswith(unit)), 0)


def count_of(number: str) -> int:
    """Parse a positive whole number of at most nine digits."""
    if not re.fullmatch(r"0*[1-9][0-9]{0,8}", str(number).strip()):
        raise typer.BadParameter(f"{number!r} is not a count from 1 to 999999999.")
    return int(number)


def text_of(given: str) -> str:
    """Return a typed text as it is, or refuse it if it is not UTF-8.

    Python hands on the bytes of another encoding as surrogates, which the record cannot hold.
    """
    try:
        return given.encode().decode()
    except UnicodeError:
        raise Refusal("invalid_argument", "a text is not UTF-8. Type it again in a UTF-8 terminal.") from None


def _look_up(ctx: typer.Context, use_case: "Callable[[Work, str, int], list[str]]", start: str) -> list[str]:
    """Fetch completions from the database that the command line names.

    A shell has no place for an error, so a database that does not open has no completions.
    """
    db, config = (ctx.params.get(name) or ctx.find_root().params.get(name) for name in ("db", "config"))
    try:
        with open_service(db, config) as service:
            return service.read(use_case, start, COMPLETIONS)
    except Refusal:
        return []


def complete_review(ctx: typer.Context, incomplete: str) -> list[str]:
    """Offer the review ids that start with what was typed."""
    from dialectic_mcp.service import completion

    return _look_up(ctx, completion.review_ids, incomplete)


def complete_agent(ctx: typer.Context, incomplete: str) -> list[str]:
    """Offer the agent names that start with what was typed."""
    from dialectic_mcp.service import completion

    # Shells put a completion on the line unquoted, so a name that would act as shell code is not offered.
    return [
        name
        for name in _look_up(ctx, completion.agent_names, incomplete)
        if re.fullmatch(r"\w[\w@+=:,./-]*", name)
    ]


def complete_condition(ctx: typer.Context, incomplete: str) -> list[str]:
    """Offer the ids of unsettled attested terms that start with what was typed."""
    from dialectic_mcp.service.views import agent_detail

    return _look_up(ctx, agent_detail.attestable, incomplete)


ReviewId = Annotated[
    str,
    typer.Argument(
        metavar="ID", help="A review's id, or a unique start of it.", autocompletion=complete_review
    ),
]
Name = Annotated[
    str,
    typer.Argument(
        metavar="NAME", help="An agent's name, or a unique start of it.", autocompletion=complete_agent
    ),
]
Since = Annotated[
    float | None,
    typer.Option("--since", metavar="AGE", parser=seconds_of, help="Only what is this new: 90m, 2h, 3d."),
]
Conditions = Annotated[
    list[str] | None,
    typer.Option(
        "--condition",
        "-c",
        metavar="TEXT",
        parser=text_of,
        help="A term in plain English. Repeat it for several.",
    ),
]
