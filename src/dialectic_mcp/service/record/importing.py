"""Loading an export into an empty database: all of it or nothing, with every chain checked."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict
from typing import Any, NamedTuple

from pydantic import ValidationError

from dialectic_mcp.machine.location import Location
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.record import export_lines
from dialectic_mcp.service.record.export_lines import KIND_NAMED, Counts, EventLine, ThingLine, stored_text
from dialectic_mcp.store import excerpt_queries
from dialectic_mcp.store.audit import Audit, StoredEvent, json_object, thing_of
from dialectic_mcp.store.database import Database
from dialectic_mcp.store.kinds import ThingKind
from dialectic_mcp.store.loading import Loader, Unfit, loading
from dialectic_mcp.store.snapshot import BATCH, PATIENCE

_REMEDY = (
    "Nothing was imported. Use the file just as `dialectic export` wrote it, from a record that verifies"
)


class BadLine(Refusal):
    """The refusal of an import, which names the line at fault."""

    def __init__(self, where: object, cause: object) -> None:
        super().__init__("invalid_argument", f"line {where}: {cause}. {_REMEDY}.")


class _NumberedLine(NamedTuple):
    number: int
    text: str
    fields: dict[str, Any]


def load(location: Location, source: Iterable[bytes]) -> Counts:
    """Import the lines of an export in one transaction, and return how many there were of each type."""
    lines = _read(source)
    # Before the database is opened, so that a wrong file creates none.
    line = _require_header(next(lines, None))
    with closing(Database(location, create=True, patience=PATIENCE)) as database, loading(database) as loader:
        job = _Import(loader)
        for line in lines:
            if line.fields.get("type") == "end":
                job.finish(line)
                if extra := next(lines, None):
                    raise BadLine(extra.number, "it comes after the closing line")
                return job.counts
            job.add(line)
        raise BadLine(line.number, "the file is cut off here: it has no closing line")


def _read(source: Iterable[bytes]) -> Iterator[_NumberedLine]:
    for number, raw in enumerate(source, 1):
        try:
            text = raw.decode("utf-8-sig").strip()
        except UnicodeDecodeError:
            raise BadLine(number, "it is not UTF-8 text") from None
        if fields := json_object(text):
            yield _NumberedLine(number, text, fields)
        elif text:
            cut = number > 1 and not raw.endswith(b"\n")
            raise BadLine(number, "the file is cut off here" if cut else "it is not a line of an export")


def _require_header(line: _NumberedLine | None) -> _NumberedLine:
    if line is None:
        raise BadLine(1, "the file is empty")
    version = line.fields.get("version")
    if line.fields.get("format") != export_lines.FORMAT or type(version) is not int or version < 1:
        raise BadLine(line.number, "it is not the header of an export")
    if version > export_lines.VERSION:
        raise Refusal(
            "invalid_argument",
            f"line {line.number}: a newer release wrote this export (format {version}). Upgrade dialectic-mcp.",
        )
    return line


@contextmanager
def _naming(where: object) -> Iterator[None]:
    """Turn a failure to validate or to store into a `BadLine` at `where`."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        raise BadLine(where, f"{'.'.join(map(str, first['loc']))[:80]}: {first['msg']}") from None
    except Unfit as error:
        raise BadLine(where, error) from None


class _Import:
    """An import under way. It audits each chain as its lines arrive, and stores events in batches."""

    def __init__(self, loader: Loader) -> None:
        self.counts = Counts()
        self._loader = loader
        # The chain that is being read, and the line of its thing.
        self._audit: Audit | None = None
        self._began = 0
        # Events that are checked but not yet stored, by line.
        self._batch: dict[int, StoredEvent] = {}

    def add(self, line: _NumberedLine) -> None:
        name = line.fields.get("type")
        with _naming(line.number):
            if name == "event":
                self._add_event(line)
            elif name == "presence":
                self._add_presence(line)
            elif name == "excerpt":
                self._add_excerpt(line)
            elif isinstance(name, str) and name in KIND_NAMED:
                self._add_thing(KIND_NAMED[name], line)
            else:
                raise Unfit("its type is missing, or is none that belongs here")

    def finish(self, line: _NumberedLine) -> None:
        self._end_chain()
        for name, count in asdict(self.counts).items():
            if line.fields.get(name, 0 if name == "excerpts" else None) != count:
                raise BadLine(line.number, f"lines were removed or added: its count of {name} is not {count}")

    def _add_thing(self, kind: ThingKind[Any], line: _NumberedLine) -> None:
        self._end_chain()
        given, doc = ThingLine.model_validate(line.fields), stored_text(line.text, "state")
        read = thing_of(kind, doc)
        if read is None:
            raise Unfit(f"it was reformatted, or its state is not that of any {kind.name}")
        row = {**read[1], "id": given.id, "seq": given.seq, "head": given.head, "doc": doc}
        self._loader.add_thing(kind, read[0], row)
        self._audit, self._began = Audit(kind, row), line.number
        self.counts.things += 1

    def _add_event(self, line: _NumberedLine) -> None:
        given = EventLine.model_validate(line.fields)
        if self._audit is None or given.stream != self._audit.stream:
            raise Unfit("this event does not follow the line of its own thing")
        members = (getattr(given, name) for name in StoredEvent._fields)
        event = StoredEvent(*members)._replace(body=stored_text(line.text, "body"))
        self._audit.add(event)
        if self._audit.problem:
            raise Unfit(self._audit.problem)
        self._batch[line.number] = event
        self.counts.events += 1
        if len(self._batch) == BATCH:
            self._store_events()

    def _add_presence(self, line: _NumberedLine) -> None:
        self._end_chain()
        seen = export_lines.PRESENCE.validate_python(line.fields)
        self._loader.add_presence({"agent_id": str(line.fields.get("agent_id")), **vars(seen)})
        self.counts.presence += 1

    def _add_excerpt(self, line: _NumberedLine) -> None:
        self._end_chain()
        given, doc = export_lines.ExcerptLine.model_validate(line.fields), stored_text(line.text, "texts")
        if excerpt_queries.read(doc) is None:
            raise Unfit("it was reformatted, or its texts are not those of an excerpt")
        self._loader.add_excerpt({**given.model_dump(exclude={"type", "texts"}), "doc": doc})
        self.counts.excerpts += 1

    def _end_chain(self) -> None:
        if self._audit and (problem := self._audit.finish()):
            raise BadLine(self._began, problem)
        self._store_events()
        self._audit = None

    def _store_events(self) -> None:
        if self._batch:
            first, last = min(self._batch), max(self._batch)
            with _naming(first if first == last else f"{first} to {last}"):
                self._loader.add_events(list(self._batch.values()))
            self._batch = {}
