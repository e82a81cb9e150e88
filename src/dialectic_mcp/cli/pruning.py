"""The command that removes old parts of the record."""

import re
import sys
import time
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from typing import TYPE_CHECKING, Annotated

import typer

from dialectic_mcp.cli.arguments import seconds_of
from dialectic_mcp.cli.common import Config, Db, Json, note, plain, print_json
from dialectic_mcp.cli.record import counted, location_of, long_job
from dialectic_mcp.rules.errors import Refusal

if TYPE_CHECKING:
    from dialectic_mcp.machine.location import Location
    from dialectic_mcp.service.record.pruning import PruneResult

LONGEST_DAYS = 18_250


def age_of(text: str) -> float:
    """Parse `--older-than`. A slip here deletes too much, so nothing is guessed."""
    try:
        seconds = seconds_of(text)
    except typer.BadParameter:
        raise typer.BadParameter(
            f"{text!r} is not an age such as 90d, 12w or 36h. Give a number of days, weeks or hours, with its unit."
        ) from None
    units = re.findall("[a-z]+", text.lower())
    # Only after hours, as in 1h30m, is it clear.
    if any(unit == "m" and not before.startswith("h") for before, unit in pairwise(["", *units])):
        raise typer.BadParameter(f"{text!r} could mean minutes or months. Write it as in 30min or 180d.")
    if seconds > LONGEST_DAYS * 86400:
        raise typer.BadParameter(f"{text!r} is too long: the most is {LONGEST_DAYS}d, or 50 years.")
    return seconds


OlderThan = Annotated[
    float,
    typer.Option("--older-than", metavar="AGE", parser=age_of, help="What counts as old: 90d, 12w, 36h."),
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Count what would go, and change nothing.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask first.")]


def prune(
    older_than: OlderThan,
    dry_run: DryRun = False,
    yes: Yes = False,
    as_json: Json = False,
    db: Db = None,
    config: Config = None,
) -> None:
    """Remove old check-ins, settled reviews and idle conversations. Agents may go on working.

    Example: dialectic prune --older-than 90d --dry-run

    Example: dialectic prune --older-than 12w --yes
    """
    from dialectic_mcp.service.record import pruning
    from dialectic_mcp.service.record.retention import Horizon

    location, now = location_of(db, config), time.time()
    horizon = Horizon(now, now - older_than)
    if not (dry_run or yes):
        if not (sys.stdin and sys.stdin.isatty()):
            raise Refusal(
                "invalid_argument",
                "prune asks before it removes anything, and there is no terminal to ask in. "
                "Add --yes, or --dry-run to see what would go.",
            )
        with long_job("Counting") as progress:
            plan = pruning.prune(location, horizon, progress, dry_run=True)
        if not plan.is_empty:
            note(f"This removes {_amounts(plan)} from {location}, all from before {_day(horizon.before)}.")
            note("It cannot be undone, and earlier releases will not open the database any more.")
            if not typer.confirm("Prune?", err=True):
                raise typer.Abort
    with long_job("Counting" if dry_run else "Pruning") as progress:
        result = pruning.prune(location, horizon, progress, dry_run=dry_run)
    if as_json:
        print_json(result)
    else:
        print(plain("\n".join(_told(result, location, horizon.before))))
    if result.altered:
        raise Refusal(
            "altered",
            f"the record in {location} has {counted(result.altered, 'altered chain')}, "
            "which a prune leaves for you to study. `dialectic verify` says where.",
        )


def _told(result: "PruneResult", location: "Location", before: float) -> Iterator[str]:
    """Yield the lines that tell a person the result."""
    if result.is_empty:
        yield f"Nothing from before {_day(before)} can be removed."
    else:
        yield f"{'Would remove' if result.dry_run else 'Removed'} {_amounts(result)}, from before {_day(before)}."
    if result.in_question:
        yield (
            f"Old events of {counted(result.in_question, 'agent')} stay, "
            "as the evidence of a pause, of terms or of an open review."
        )
    if result.skipped:
        yield "Some things were in use, and stay until the next prune."
    if result.shrinking_put_off:
        yield (
            "The file reuses the freed room, but has not shrunk: an earlier release made it, so that takes one "
            "rewrite, which would hold agents up. Prune again when none has worked for five minutes."
        )
    elif not (result.dry_run or (result.is_empty and result.bytes_after >= result.bytes_before)):
        reuse = "" if location.path else " PostgreSQL reuses the rest of the freed room for new rows."
        yield f"The database went from {_size(result.bytes_before)} to {_size(result.bytes_after)}.{reuse}"


def _amounts(result: "PruneResult") -> str:
    return (
        f"{counted(result.check_ins, 'check-in')}, {counted(result.reviews, 'review')} and "
        f"{counted(result.conversations, 'conversation')} ({counted(result.events, 'event')} in all)"
    )


def _day(at: float) -> str:
    return datetime.fromtimestamp(at).astimezone().strftime("%Y-%m-%d %H:%M")


def _size(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
