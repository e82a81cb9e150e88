"""The commands that take the record out, move it and check it."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dialectic_mcp.cli.common import Config, Db, Json, console, note, plain, print_json
from dialectic_mcp.rules.errors import Refusal

if TYPE_CHECKING:
    from dialectic_mcp.machine.location import Location

Output = Annotated[
    str, typer.Option("--output", "-o", metavar="FILE", show_default=False, help="Write here, not to stdout.")
]
Force = Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")]
Source = Annotated[str, typer.Argument(metavar="FILE", help="An export, or - for stdin.")]
Target = Annotated[Path, typer.Argument(metavar="FILE", help="The SQLite file to write.")]

Excerpts = Annotated[
    bool, typer.Option("--excerpts", help="Add the commands, errors and requests that hooks saw.")
]


def export(
    output: Output = "-",
    force: Force = False,
    excerpts: Excerpts = False,
    db: Db = None,
    config: Config = None,
) -> None:
    """Write the whole record as JSON Lines.

    Example: dialectic export -o record.jsonl

    Example: dialectic export | jq 'select(.type == "review") | .state'
    """
    from dialectic_mcp.service.record import exporting
    from dialectic_mcp.service.work import kept_at
    from dialectic_mcp.settings import load_settings

    settings = load_settings(db=db, config=config)
    location, kept = settings.db, kept_at(settings, time.time()) if excerpts else None
    if output != "-":
        with long_job("Exporting") as progress:
            exporting.export_to(location, Path(output), progress, replace=force, kept=kept)
        note(f"Exported to {output}.")
        return
    # A bar would run into the lines, or into those of the next command in a pipe.
    shown = not sys.stdout.isatty() and sys.stdout.seekable()
    with (
        long_job("Exporting", shown=shown) as progress,
        closing(exporting.export(location, progress, kept)) as lines,
    ):
        sys.stdout.buffer.writelines(lines)


def import_(file: Source, db: Db = None, config: Config = None) -> None:
    """Load an export into an empty database, checking every chain. It loads all or nothing.

    Example: dialectic import record.jsonl --db postgresql://dialectic@db.example.com/dialectic

    Example: dialectic export --db old.db | dialectic import - --db new.db
    """
    from dialectic_mcp.service.record import importing

    location = location_of(db, config)
    with long_job("Importing") as progress:
        counts = importing.load(location, _lines_of(file, progress))
    print(
        plain(
            f"Imported {counted(counts.events, 'event')} in {counted(counts.things, 'chain')} into {location}."
        )
    )


def backup(file: Target, force: Force = False, db: Db = None, config: Config = None) -> None:
    """Copy the database to one SQLite file, which opens with --db. Agents may go on writing.

    Example: dialectic backup monday.db

    Example: dialectic backup latest.db --force
    """
    from dialectic_mcp.service.record import exporting

    location = location_of(db, config)
    with long_job("Backing up") as progress:
        exporting.backup(location, file, progress, replace=force)
    print(plain(f"Backed up {location} to {file}."))


def verify(as_json: Json = False, db: Db = None, config: Config = None) -> None:
    """Check every hash chain, and that all state follows from its events. Non-zero if altered.

    Example: dialectic verify

    Example: dialectic verify --db monday.db --json
    """
    from dialectic_mcp.service.record import verifying

    location = location_of(db, config)
    with long_job("Verifying") as progress:
        result = verifying.verify(location, progress)
    if as_json:
        print_json(result)
    elif result.ok:
        print(
            f"The record is intact: {counted(result.events, 'event')} in {counted(result.things, 'chain')}."
        )
    else:
        for problem in result.problems:
            print(plain(problem).replace("\n", "\\n"))
        if more := result.problem_count - len(result.problems):
            print(f"And {more:,} more.")
    if not result.ok:
        raise Refusal(
            "altered",
            f"the record in {location} has {counted(result.problem_count, 'problem')}. "
            "Keep a copy of it, and compare it with a backup that verifies.",
        )


def location_of(db: str | None, config: str | None) -> "Location":
    from dialectic_mcp.settings import load_settings

    return load_settings(db=db, config=config).db


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def _lines_of(file: str, progress: Callable[[int, int], None]) -> Iterator[bytes]:
    from dialectic_mcp.machine.location import full_path

    try:
        with nullcontext(sys.stdin.buffer) if file == "-" else full_path(file).open("rb") as lines:
            done, size = 0, os.fstat(lines.fileno()).st_size
            for line in lines:
                done += len(line)
                progress(done, size)
                yield line
    except OSError as error:
        code = "not_found" if isinstance(error, FileNotFoundError) else "invalid_argument"
        raise Refusal(code, f"{file}: {error.strerror}. Name a file that `dialectic export` wrote.") from None


@contextmanager
def long_job(title: str, *, shown: bool = True) -> Iterator[Callable[[int, int], None]]:
    """Show progress on a terminal. SIGTERM unwinds like Ctrl-C, so that no half file stays."""
    before = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        with _bar(title) if shown and sys.stderr.isatty() else nullcontext(lambda *_: None) as progress:
            yield progress
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def _bar(title: str) -> Iterator[Callable[[int, int], None]]:
    from rich.progress import Progress

    with Progress(console=console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task, due = bar.add_task(title, total=None), 0.0

        def advance(done: int, total: int) -> None:
            nonlocal due
            if total and time.monotonic() >= due:
                due = time.monotonic() + 0.1
                bar.update(task, completed=done, total=total)

        yield advance
