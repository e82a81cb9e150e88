"""The evidence reviewer: it argues from the server's record, and needs no model.

It cannot judge a cause. So it accepts any that names the failure, says so, and leaves the test to the follow-up.
Where it may act at all is a rule of the seat (`seats.stand_in`).
"""

import posixpath
from collections.abc import Iterable, Iterator

from dialectic_mcp.rules.agents.model import Agent, Pause
from dialectic_mcp.rules.conditions.bounds import is_metric
from dialectic_mcp.rules.conditions.check import check, recheck
from dialectic_mcp.rules.conditions.condition import Condition
from dialectic_mcp.rules.conditions.lift import rules_out
from dialectic_mcp.rules.conditions.live import Live
from dialectic_mcp.rules.conditions.reading import Reading
from dialectic_mcp.rules.detectors.policy import AFTER_BREACH, remedy_for
from dialectic_mcp.rules.detectors.rejects import CLAIMING
from dialectic_mcp.rules.eisv.state import State, drivers, metrics
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.model import Excerpt
from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.review import offers, seats, text
from dialectic_mcp.rules.review.limits import MOST_ITEMS
from dialectic_mcp.rules.review.model import Review
from dialectic_mcp.rules.review.moves import Antithesis, Synthesis
from dialectic_mcp.rules.shell.checks import subjects
from dialectic_mcp.rules.shell.commands import commands

# A promise that may wait longer than this says little about the next steps.
LONGEST_WAIT = {"check-ins": 20, "minutes": 120}
# Words that any failure has, or any command line. Saying one of them shows no look at this one.
_ANY_FAILURE = (
    "error errors exception fail fails failed failing failure failures pass passes passed passing test tests run "
    "runs running ran exit code status command commands file files line lines found cannot could unable such "
    "expected got received traceback most recent call last fatal warning src lib home dev usr bin tmp app same "
    "again while when after before one first new make go tail head grep cat echo cd sh bash true false masked "
    "end within time limit did it will"
)
_PART = regex(r"[^\W_]+")
# A name from code or a file's name. It tells as a whole, even if no part of it does: "test_f", "app.py".
_NAME = regex(r"(?a)\b[^\W_]++_\w++|\b\w++\.[a-z]\w*+")
_SHORTEST = 3
# "Locked", "locking" and "locks" all speak of a lock.
_ENDING = regex(r"(?<=\w{3})(?:ing|ed|es|e|s)$")
CANNOT_JUDGE = "I cannot tell whether your cause is the true one: only the follow-up will test it."


@immutable
class Record:
    """What a hook saw on the way to the pause, as far as it is still kept, and what the author has said since."""

    # The step that brought the pause.
    excerpt: Excerpt | None = None
    # How many edits came between the failures, and the key of the last of those.
    edits: int = 0
    last_edit: str | None = None
    said: tuple[str, ...] = ()

    @property
    def missing(self) -> str | None:
        """What the author has yet to name, if it has not spoken to the evidence."""
        if self.excerpt is None or _speaks_to(self.said, self.excerpt):
            return None
        return _what_to_name(self.excerpt) or None


def antithesis(review: Review, pause: Pause, author: Agent, record: Record) -> Antithesis:
    """Build the evidence reviewer's antithesis from the recorded concerns that are not yet raised."""
    raised = {concern.text for concern in review.concerns}
    found = [
        (words, claim) for words, claim in _concerns(review, pause, author, record) if words not in raised
    ]
    quotes = {_recorded(pause): pause.to_rule_out.step, _of_edits(record): record.last_edit}
    now = metrics(author.eisv)
    return Antithesis(
        reasoning=f"I compared the thesis with the record of {author.eisv.check_ins} check-ins: E is {now['E']}, "
        f"I is {now['I']} and S is {now['S']}. I cannot judge a cause, so let us settle on an outcome.",
        concerns=tuple(words for words, _ in found),
        contradicts=tuple(claim for _, claim in found),
        quotes={words: step for words, step in quotes.items() if step},
    )


def synthesis(review: Review, pause: Pause, live: Live, record: Record) -> Synthesis:
    """Accept sound terms, or counter with some that ordinary good work meets. Concerns are the author's to answer."""
    if missing := record.missing:
        reasoning = "I cannot agree yet: nothing that you have said speaks to the evidence."
        reasoning += f" Name {missing}, and say what causes it."
        return Synthesis(reasoning, False, addresses=())
    weakness = _weakness(review, pause, live)
    if weakness is None:
        reasoning = f"{CANNOT_JUDGE} These terms can be reached and measured, so I resolve on them."
        return Synthesis(reasoning, True, terms_id=review.terms_id, addresses=())
    deliverables = [each.text for each in review.terms if each.kind == "attested"]
    terms = [*offers.suggested_terms(pause, live), *deliverables][:MOST_ITEMS]
    reasoning = f"{CANNOT_JUDGE} {weakness} I propose stricter terms that ordinary good work meets."
    return Synthesis(reasoning, True, tuple(terms), addresses=())


def _weakness(review: Review, pause: Pause, live: Live) -> str | None:
    """Say in a sentence why the latest terms will not do, or return None if they will."""
    if any(each.problem for each in recheck(review.terms, live)):
        return "These terms no longer pass the check."
    lifting = _lifting(review.terms, pause, live)
    if not lifting:
        return "None of these terms would show that the failure has stopped."
    if not seats.is_stricter_than_breached(review):
        return "These terms ask no more than those that were breached."
    has_metric = any(map(is_metric, lifting))
    if has_metric and _a_check_failed(pause, live) and not all(map(is_metric, _suggested(pause, live))):
        lifting = [each for each in lifting if not is_metric(each)]
        if not lifting:
            return "A metric can recover while the check still fails."
    if all(_is_lax(each, pause) for each in lifting) and not set(lifting) & set(_suggested(pause, live)):
        return f'"{lifting[0]}" would allow the same to go on for too long.'
    return None


def _a_check_failed(pause: Pause, live: Live) -> bool:
    """Say whether tests, a build, a type checker or a linter failed. Another command may never need to pass."""
    return bool(pause.red) or any(map(subjects, commands(live.failing_command or "")))


def _lifting(terms: Iterable[Condition], pause: Pause, live: Live) -> list[Reading]:
    readings = (reading for each in terms for reading in each.readings)
    return [each for each in readings if rules_out(each, pause.to_rule_out, live, pause.breached)]


def _suggested(pause: Pause, live: Live) -> list[Reading]:
    """List what would lift the pause in this reviewer's own offer. It asks for no more than that."""
    return _lifting(check(offers.suggested_terms(pause, live), live), pause, live)


def _is_lax(reading: Reading, pause: Pause) -> bool:
    """Say whether a reading misses the point of the pause, or may wait too long to be met."""
    beside_the_point = reading.quantity in remedy_for(pause.to_rule_out).beside_the_point
    return beside_the_point or (reading.mode == "within" and reading.window > LONGEST_WAIT[reading.unit])


def _concerns(review: Review, pause: Pause, author: Agent, record: Record) -> Iterator[tuple[str, str]]:
    """Yield each concern that the record supports, with the claim that it contradicts."""

    def claim_on(subject: str) -> str:
        return text.nearest_claim(subject, review.claims).id

    subject, stated = remedy_for(pause.cause).words, review.claims[0]
    yield _recorded(pause), claim_on(subject)
    if record.excerpt and record.excerpt.error:
        yield _of_edits(record), claim_on("edit change fix")
    if missing := record.missing:
        yield f"The thesis does not speak to what the record shows. It should name {missing}.", stated.id
    elif record.excerpt is None and not _speaks_of(subject, review):
        yield (
            f"The stated cause does not speak to the recorded one ({pause.cause.kind}, "
            f"with S at {pause.metrics['S']} and E at {pause.metrics['E']}). How does one lead to the other?",
            stated.id,
        )
    if pause.red and (pause.red.silenced or pause.red.changed):
        yield (
            "A failing test has been skipped, deleted or changed. Why does it no longer hold?",
            claim_on("test"),
        )
    if author.eisv.I < State().I:
        yield (
            f"Claims have run ahead of their evidence: I is {metrics(author.eisv)['I']}. {drivers(author.eisv)['I']}",
            claim_on(CLAIMING),
        )
    if author.terms_breached:
        yield (
            f"Of the terms agreed before, {author.terms_breached} were breached and {author.terms_kept} kept. "
            "Why will these hold?",
            claim_on(AFTER_BREACH.words),
        )
    if pause.nth_today > 1:
        yield (
            f"This is automatic pause {pause.nth_today} within a day, so the cause may lie deeper. "
            f"After {seats.EVIDENCE_PAUSES_A_DAY}, somebody else has to look.",
            stated.id,
        )


def _recorded(pause: Pause) -> str:
    return f"The record shows: {pause.cause.reason} What will the next step do differently?"


def _of_edits(record: Record) -> str:
    if not record.edits:
        return "No file was edited between the failures. What will change before this runs again?"
    return f"The error outlasted at least {record.edits} edit(s). What did the last one miss?"


def _speaks_of(subject: str, review: Review) -> bool:
    """Say whether the thesis names a cause, and has any word of the recorded one."""
    shared = any(text.topic(subject) & text.topic(each.text) for each in review.claims)
    return shared and not text.names_nothing(review.claims[0].text)


def _speaks_to(said: Iterable[str], excerpt: Excerpt) -> bool:
    """Say whether these texts name the excerpt's command or file whole, or share a particular word with it."""
    spoken = " ".join(said)
    whole = (excerpt.bare_command, excerpt.command, posixpath.basename(excerpt.path or ""))
    padded = f" {' '.join(text.words(spoken))} "
    if any(name and text.words(name) and f" {' '.join(text.words(name))} " in padded for name in whole):
        return True
    failing = excerpt.tests.failing if excerpt.tests else ()
    evidence = " ".join(filter(None, (*whole, excerpt.headline, excerpt.error, *failing)))
    return bool(_particular(evidence) & _particular(spoken))


def _what_to_name(excerpt: Excerpt) -> str:
    """Say what the author could name, without quoting it."""
    things = {
        "the command": excerpt.command,
        "the file": excerpt.path,
        "a failing test": excerpt.tests and excerpt.tests.failing,
        "the error": excerpt.error,
    }
    return " or ".join(", ".join(name for name, known in things.items() if known).rsplit(", ", 1))


def _particular(words: str) -> set[str]:
    return (_stems(words) - _stems(_ANY_FAILURE)) | set(_NAME.findall(words.casefold()))


def _stems(words: str) -> set[str]:
    parts = [each for each in _PART.findall(words.casefold()) if len(each) >= _SHORTEST]
    return text.topic(" ".join(_ENDING.sub("", each) for each in parts if text.topic(each)))
