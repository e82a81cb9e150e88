"""Changes or a document as a person reads them: round by round, with each defect at its line.

The first round has the whole work, and each later one what changed since. A defect stands in the round in which
it was raised, so its line is always there, and its fix follows below.
"""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import field
from typing import Literal

from dialectic_mcp.rules.clipping import printable
from dialectic_mcp.rules.events import of_reviews
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.review import diffs, quotes
from dialectic_mcp.rules.review.frozen import DOCUMENT, Frozen, Versions
from dialectic_mcp.rules.review.model import Concern, Review
from dialectic_mcp.rules.review.subjects import ChangesSubject
from dialectic_mcp.rules.review.subjects.work import FileChange
from dialectic_mcp.service.reviews import frozen_work
from dialectic_mcp.service.views.wording import counted
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import review_queries


@immutable
class Remark:
    """A defect or a plain concern, with its author's answer and its fate."""

    id: str
    text: str
    severity: str
    fate: str
    reviewer: str | None
    # Its file and line, as far as it has them.
    place: str
    quote: str | None
    answer: str | None
    note: str | None

    @property
    def answered(self) -> str | None:
        """The author's answer, in a sentence."""
        if self.answer is None:
            return None
        said = "The author says it is fixed" if self.answer == "fixed" else "The author disputes it"
        return f"{said}: {self.note}" if self.note else f"{said}."


@immutable
class Line:
    """A line with its number before and after the change. A gap stands for lines that are left out."""

    kind: Literal["same", "added", "removed", "gap"]
    text: str = ""
    old: int | None = None
    new: int | None = None
    remarks: list[Remark] = field(default_factory=list)


@immutable
class File:
    """One file's lines. A document has no path. `note` says that it is new, gone, renamed or not shown."""

    path: str | None
    note: str
    lines: list[Line]

    @property
    def added(self) -> int:
        return sum(line.kind == "added" for line in self.lines)

    @property
    def removed(self) -> int:
        return sum(line.kind == "removed" for line in self.lines)


@immutable
class Round:
    """What a reviewer read in one round. Only the lines of a `current` one still have these numbers."""

    heading: str
    files: list[File]
    current: bool


@immutable
class WorkView:
    """The work under review. It has no rounds once its texts have expired."""

    rounds: list[Round]
    # After the first round: the whole work as it now stands.
    whole: Round | None
    remarks: list[Remark]
    # Those of the remarks that stand at no line that is shown.
    unplaced: list[Remark]


def of_review(work: Work, review: Review) -> WorkView | None:
    """Lay out the work of a review, if that is its subject."""
    if not review.of_work:
        return None
    by_id = {each.id: each for each in remarks(work, review)}
    waiting = list(review.concerns)
    rounds: list[Round] = []
    versions = [frozen_work.texts(work, review, answers) for answers in range(review.answers + 1)]
    for number, version in enumerate(versions, 1):
        if version is None:
            continue
        places: dict[str, list[tuple[quotes.Found, Remark]]] = {}
        for concern in list(waiting):
            if found := _place(concern, version):
                places.setdefault(found.path or DOCUMENT, []).append((found, by_id[concern.id]))
                waiting.remove(concern)
        heading = f"Round {number}: what changed since round {number - 1}"
        if not rounds:
            heading = _name(version) if len(versions) == 1 else f"Round {number}: {_name(version).lower()}"
        files = _files(version, places, whole=not rounds)
        rounds.append(Round(heading, files, current=number == len(versions)))
    whole = None
    if len(rounds) > 1 and (latest := versions[-1]):
        whole = Round("All of it, as it now stands", _files(latest, {}, whole=True), current=True)
    return WorkView(rounds, whole, list(by_id.values()), [by_id[each.id] for each in waiting])


def remarks(work: Work, review: Review) -> list[Remark]:
    """List the concerns of a review of work. Any other review has none."""
    if not (review.of_work and review.concerns):
        return []
    raised_by = raisers(work, review)
    return [_remark(each, raised_by) for each in review.concerns]


def raisers(work: Work, review: Review) -> dict[str, tuple[str, str]]:
    """Return the name and the kind of the reviewer who raised each concern, by its id."""
    found: dict[str, tuple[str, str]] = {}
    for each in review_queries.events_of(work.tx, review.id):
        if isinstance(move := each.event, of_reviews.AntithesisMade | of_reviews.SynthesisMade):
            found |= {
                concern["id"]: (move.agent, move.reviewer_kind or "") for concern in move.concerns or ()
            }
    return found


def file_names(review: Review) -> list[str] | None:
    """List the files of a review of changes, each with what is special about it."""
    if not isinstance(review.subject, ChangesSubject):
        return None
    return [f"{each.path} ({_note(each)})" if _note(each) else each.path for each in review.subject.files]


def tally(fates: Sequence[str]) -> str:
    """Count defects by their fate, such as "3 defects: 2 fixed, 1 noted."."""
    if not fates:
        return "No defect."
    by_fate = ", ".join(f"{count} {fate}" for fate, count in Counter(fates).items())
    return f"{counted(len(fates), 'defect')}: {by_fate}."


def place_of(path: str | None, line: int | None) -> str:
    """Write where a defect lies, such as "tax.py:5" or "line 5"."""
    path = printable(path or "")
    if line is None:
        return path
    return f"{path}:{line}" if path else f"line {line}"


def _name(version: Frozen) -> str:
    return (
        "The document" if version.root is None else f"The changes, in {counted(len(version.files), 'file')}"
    )


def _remark(concern: Concern, raised_by: dict[str, tuple[str, str]]) -> Remark:
    defect = concern.defect
    place = place_of(defect.path, defect.line) if defect else ""
    return Remark(
        id=concern.id,
        text=concern.text,
        severity=defect.severity if defect else "major",
        fate=concern.fate or "open",
        reviewer=raised_by[concern.id][0] if concern.id in raised_by else None,
        place=f"{place} (unverified)".lstrip() if defect and defect.unverified else place,
        quote=defect.quote if defect else None,
        answer=concern.answer,
        note=concern.note,
    )


def _place(concern: Concern, version: Frozen) -> quotes.Found | None:
    """Find a defect's line in the version on which it was raised. A carried one is in any that has its quote."""
    defect = concern.defect
    if defect is None or defect.unverified or not (concern.carried or concern.version == version.version):
        return None
    found = quotes.find(version, defect.path, defect.quote)
    # A later round shows no line that an earlier one removed.
    if found and found.removed and version.since_diff is not None and not found.recent:
        return None
    return found if found and found.line else None


def _files(
    version: Frozen, places: dict[str, list[tuple[quotes.Found, Remark]]], *, whole: bool
) -> list[File]:
    """Lay out all files of a version, or those that changed since the last or have a new defect."""
    if version.root is None and whole:
        text = version.texts[DOCUMENT].new
        lines = [Line("same", each, new=number) for number, each in enumerate(diffs.lines_of(text), 1)]
        return [File(None, "", _with_remarks(lines, places.get(DOCUMENT, [])))]
    notes = {each.path: _note(each) for each in version.files} if whole else {}
    texts = dict(version.texts if whole else version.since)
    for path in places.keys() - texts.keys():
        texts[path] = Versions(version.texts[path].new, version.texts[path].new)
    files = []
    for path in sorted(notes.keys() | texts.keys()):
        marked = places.get(path, [])
        lines = changed_lines(
            texts.get(path, Versions()), {found.line or 0 for found, _ in marked if not found.removed}
        )
        files.append(File(path if version.root else None, notes.get(path, ""), _with_remarks(lines, marked)))
    return files


def _note(change: FileChange) -> str:
    notes = []
    if change.renamed_from:
        notes.append(f"was {change.renamed_from}")
    elif not change.base_digest:
        notes.append("new")
    elif not change.digest:
        notes.append("deleted")
    if change.base_digest and change.digest and change.mode != change.base_mode:
        notes.append(f"mode {change.mode}")
    if change.withheld:
        notes.append(f"not shown: {change.withheld}")
    return ", ".join(notes)


def changed_lines(text: Versions, wanted: Container[int | None] = ()) -> list[Line]:
    """List the lines that changed and the `wanted` new lines, each with some context."""
    every = list(_every_line(diffs.lines_of(text.old), diffs.lines_of(text.new)))
    centres = (at for at, line in enumerate(every) if line.kind != "same" or line.new in wanted)
    shown = {near for at in centres for near in range(at - diffs.CONTEXT, at + diffs.CONTEXT + 1)}
    lines = []
    for at, line in enumerate(every):
        if at in shown:
            lines.append(line)
        elif lines and lines[-1].kind != "gap":
            lines.append(Line("gap"))
    return lines[:-1] if lines and lines[-1].kind == "gap" else lines


def _every_line(old: list[str], new: list[str]) -> Iterator[Line]:
    old_at = new_at = 0
    for edit in [*diffs.edits(old, new), diffs.LineEdit(len(old), len(old), len(new), len(new))]:
        for at in range(new_at, edit.new_start):
            yield Line("same", new[at], at - new_at + old_at + 1, at + 1)
        yield from (Line("removed", old[at], old=at + 1) for at in range(edit.old_start, edit.old_end))
        yield from (Line("added", new[at], new=at + 1) for at in range(edit.new_start, edit.new_end))
        old_at, new_at = edit.old_end, edit.new_end


def _with_remarks(lines: list[Line], marked: list[tuple[quotes.Found, Remark]]) -> list[Line]:
    for found, remark in marked:
        at_its_line = (each for each in lines if (each.old if found.removed else each.new) == found.line)
        next(at_its_line, lines[-1]).remarks.append(remark)
    return lines
