"""Checking the whole record against its hash chains. It reads one snapshot, and changes nothing."""

from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field

from dialectic_mcp.machine.location import Location
from dialectic_mcp.store.audit import Audit, Problem
from dialectic_mcp.store.snapshot import Progress, Snapshot, open_existing, quietly, snapshot

# Problems past this many are only counted.
LISTED = 1000


@dataclass
class Verified:
    """What was checked and what was wrong. `problems` holds only the first `LISTED`."""

    ok: bool = True
    things: int = 0
    events: int = 0
    problem_count: int = 0
    problems: list[Problem] = field(default_factory=list)


def verify(location: Location, progress: Progress = quietly) -> Verified:
    """Check every chain, every reference between things and, on SQLite, the file itself."""
    result = Verified()
    with closing(open_existing(location)) as database, snapshot(database, progress) as record:
        result.events = record.event_count
        for problem in _problems(record, result):
            result.ok = False
            result.problem_count += 1
            if len(result.problems) < LISTED:
                result.problems.append(problem)
    return result


def _problems(record: Snapshot, result: Verified) -> Iterator[Problem]:
    for kind, row, events in record.chains():
        result.things += 1
        audit = Audit(kind, row)
        for event in events:
            audit.add(event)
        if problem := audit.finish():
            yield problem
    for stream in record.strays():
        yield Problem("no_thing", "it has events, but the thing itself is missing", str(stream))
    for stream, column in record.dangling():
        yield Problem("reference", f"its {column} names something that is missing", stream)
    for damage in record.damage():
        yield Problem("corrupt", f"the file is corrupt: {damage}")
