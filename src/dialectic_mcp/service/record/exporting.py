"""Exporting and backing up. Each reads one snapshot, settles no deadline and changes nothing."""

import time
from collections.abc import Generator
from contextlib import closing
from pathlib import Path

from dialectic_mcp.machine.location import Location
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.record import export_lines, importing
from dialectic_mcp.service.record.export_lines import Counts
from dialectic_mcp.service.record.new_files import new_file
from dialectic_mcp.store.excerpt_queries import Kept
from dialectic_mcp.store.snapshot import Progress, open_existing, quietly, snapshot


def export(
    location: Location, progress: Progress = quietly, kept: Kept | None = None
) -> Generator[bytes, None, None]:
    """Yield the lines of an export, with the excerpts that are `kept`, if any.

    An altered record goes out as it is, so that it can be studied.
    """
    with closing(open_existing(location)) as database, snapshot(database, progress) as record:
        counts = Counts(events=record.event_count)
        yield export_lines.header()
        for kind, row, events in record.chains():
            counts.things += 1
            yield export_lines.thing(kind, row)
            yield from map(export_lines.event, events)
        for stream in record.strays():
            yield from map(export_lines.event, record.events(stream))
        for row in record.presence():
            counts.presence += 1
            yield export_lines.presence(row)
        for row in record.excerpts(kept) if kept else ():
            counts.excerpts += 1
            yield export_lines.excerpt(row)
        yield export_lines.end(counts)


def export_to(
    location: Location,
    target: Path,
    progress: Progress = quietly,
    *,
    replace: bool = False,
    kept: Kept | None = None,
) -> None:
    """Write an export to a file, which appears whole or not at all."""
    with (
        new_file(target, location, replace=replace) as draft,
        draft.open("wb") as file,
        closing(export(location, progress, kept)) as lines,
    ):
        file.writelines(lines)


def backup(location: Location, target: Path, progress: Progress = quietly, *, replace: bool = False) -> None:
    """Copy either kind of database into one SQLite file."""
    with new_file(target, location, replace=replace) as draft:
        try:
            if location.path:
                _copy_pages(location, draft, progress)
            else:
                _copy_lines(location, draft, progress)
        except Refusal as refusal:
            raise Refusal(refusal.code, refusal.message.replace(str(draft), str(target))) from None


def _copy_pages(location: Location, draft: Path, progress: Progress) -> None:
    with closing(open_existing(location)) as database, snapshot(database, progress) as record:
        # Pages are copied unread, and a corrupt copy must not take the place of a good one.
        if record.damage():
            raise Refusal("storage", f"the database {location} is corrupt. `dialectic verify` says where.")
        record.copy_pages(draft)


def _copy_lines(location: Location, draft: Path, progress: Progress) -> None:
    """Back up PostgreSQL by importing its export into a new SQLite file."""
    with closing(export(location, progress, Kept(time.time()))) as lines:
        try:
            importing.load(Location(str(draft)), lines)
        except importing.BadLine:
            raise Refusal(
                "storage",
                f"the record in {location} was altered, so it cannot be loaded into a backup. "
                "`dialectic verify` says where, and `dialectic export` saves it as it is.",
            ) from None
