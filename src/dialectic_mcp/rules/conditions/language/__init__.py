"""The condition language: from one condition in plain English to what it promises.

`parse(text)` is the entry. It is pure and uses no model, so a text always gets the same answer:
measured, attested, unreadable or vague. docs/terms.md is the page for those who write conditions.

Theory of operation
-------------------

A wrong reading is worse than none, because the server would hold an agent to something it never said. So a
stage that meets a word it cannot account for, or two possible meanings, raises `Unreadable` and does not
choose. Take "Keep entropy (now 1.4) under .8 for an hour". The stages are, in order:

1. `spelling/` writes each thing one way: "keep entropy ( now 1.4 ) under .8 for 60.0 minutes".
2. `lexer.py` cuts that line into tokens: MODIFIER METRIC ( ORIGIN ) COMPARISON NUMBER WINDOW.
3. `omissions/` leaves out what promises nothing, here the aside in brackets.
4. `syntax/` attaches each modifier ("keep") to the token after it, and matches the rest against a grammar.
   That gives one `ClauseDraft` for each clause, with the form of term that it has, here a level.
5. `meaning/` works out each draft's negation, quantity, bound and window: S < 0.8 for 60 minutes.

If that fails, stages 3 to 5 run once more and leave out more: labels, lead-ins, courtesies and unknown verbs.

6. `fallback/` answers for a text that is still not read. It is unreadable if it bounds a tracked quantity,
   attested if somebody could check it, and vague otherwise.

For an author that a hook observes, `work/` comes before all of these. It hides each command or path, with the
phrase around it, behind one token. A text that cannot be read that way is read as anybody else's is.

The stages share `tokens.py`, `draft.py` and `refusals.py`. The words that they know are data, in the TOML
files of `vocabulary/`. Code names only the few small words that a rule is about, such as "to" or "of".

Start with `parse` below, then read `tokens.py` and `syntax/grammar.lark`. To see why a text is refused, print
`tokenize(spell(text))` and look for UNKNOWN tokens.

Adding a form of term
---------------------

The language grows by new forms of term, not by more ways to say the old ones, and a text that is read today
keeps its reading. For a new form:

1. Name its quantity in `conditions/reading.py`. The rest of `conditions/` has to check it and follow it up.
2. Give it one wording in `vocabulary/words.toml` or `vocabulary/phrases.toml`. If no `Tag` fits, add one,
   and list it in the groups of `tokens.py` that it belongs to.
3. Add a rule to `syntax/grammar.lark`, and a `Form` of the same name in `draft.py`.
4. Write its `read` and `mode` in a new file of `meaning/forms/`, and add a row to `RULES` there.
5. If a garbled term of this form should be refused and not attested, say so in `fallback/tracked.py`.
6. Add examples to tests/conditions/wordings.md, where each is run as a test.
"""

from dataclasses import replace

from dialectic_mcp.rules.conditions.language.fallback.concreteness import is_concrete
from dialectic_mcp.rules.conditions.language.fallback.tracked import bounds_tracked, mentions
from dialectic_mcp.rules.conditions.language.lexer import tokenize
from dialectic_mcp.rules.conditions.language.meaning.clauses import clauses_of
from dialectic_mcp.rules.conditions.language.meaning.sides import is_warning
from dialectic_mcp.rules.conditions.language.omissions.asides import without_asides
from dialectic_mcp.rules.conditions.language.omissions.framing import without_framing
from dialectic_mcp.rules.conditions.language.omissions.ignored import ignored
from dialectic_mcp.rules.conditions.language.omissions.verbs import with_guessed_verbs
from dialectic_mcp.rules.conditions.language.refusals import Unreadable
from dialectic_mcp.rules.conditions.language.spelling import spell
from dialectic_mcp.rules.conditions.language.syntax.parser import drafts_of
from dialectic_mcp.rules.conditions.language.tokens import Token
from dialectic_mcp.rules.conditions.language.vocabulary import wording, wordings
from dialectic_mcp.rules.conditions.language.work.marked import tokens_of, with_named_groups
from dialectic_mcp.rules.conditions.language.work.phrases import Phrases
from dialectic_mcp.rules.conditions.language.work.remarks import refuse_narrowed, without_remarks
from dialectic_mcp.rules.conditions.language.work.subjects import masked
from dialectic_mcp.rules.conditions.reading import Clause, Parsed

__all__ = ["masked", "parse"]

# The clauses of a text, and those of its tokens that were not left out.
_Read = tuple[tuple[Clause, ...], list[Token]]

_REMEDY = (
    "Write each bound plainly, such as 'S < 0.8 within 5 check-ins', and anything else as its own condition."
)
_VAGUE = "Nobody could check this yet. Say who does what and by when, such as 'the client signs by Friday'."


def parse(text: str, *, observed: bool = False) -> Parsed:
    """Say what a text promises. Any text gets an answer.

    Terms about the work are measured only if a hook has the author `observed`. Otherwise nobody could follow
    them up, so they are attested, unless the text can be read without them.
    """
    if observed and (parsed := _parse_pass_before(text) or _parse_work(text)):
        return parsed
    parsed = _parse_plain(text)
    if parsed.kind == "vague" and (_is_all_about_work(text) or _parse_pass_before(text)):
        return Parsed("attested")
    return parsed


def _parse_plain(text: str) -> Parsed:
    """Answer for a text without looking for commands or paths in it."""
    line = spell(text)
    tokens = tokenize(line)
    try:
        clauses, kept = _read_with_retry(tokens)
        return Parsed("measured", clauses, ignored=tuple(map(masked, ignored(text, tokens, kept))))
    except Unreadable as reason:
        if bounds_tracked(tokens):
            detail = f"This bounds a tracked quantity, but could not be read in full. {reason} {_REMEDY}"
            return Parsed("vague", problem="unreadable", detail=detail, mentions=mentions(tokens))
    if is_concrete(text, line):
        return Parsed("attested")
    return Parsed("vague", problem="vague", detail=_VAGUE, mentions=mentions(tokens))


def _parse_work(text: str) -> Parsed | None:
    """Read a text that has a term about the work, or return None if it has none or cannot be read."""
    phrases = Phrases(text)
    if not phrases.found and not wording("whole").search(text):
        return None
    tokens = tokens_of(phrases)
    clauses, kept = _read_work(tokens)
    if not any(token.about for token in kept):
        return None
    stretches = ignored(phrases.line, tokens, kept)
    return Parsed("measured", clauses, ignored=tuple(masked(phrases.restored(each)) for each in stretches))


def _parse_pass_before(text: str) -> Parsed | None:
    """Read "`A` passes before `B`". It is a ban on B for a while, so what follows it is read as after any ban."""
    line = text.strip()
    found = next(filter(None, (each.match(line) for each in wordings("pass_before"))), None)
    parsed = found and _parse_work(f"do not run `{found['then']}`{line[found.end() :]}")
    if not (found and parsed and len(parsed.clauses) == 1 and parsed.clauses[0].quantity == "no_run"):
        return None
    first = masked(f"`{found['first'].strip()}`")[1:-1]
    ban = parsed.clauses[0]
    return replace(parsed, clauses=(replace(ban, quantity="pass_before", subject=f"{first}\n{ban.subject}"),))


def _is_all_about_work(text: str) -> bool:
    """Whether a text is nothing but terms about the work, if named groups of tests count as such."""
    phrases = Phrases(text)
    if not phrases.found and not wording("tests").search(text):
        return False
    clauses, _ = _read_work(with_named_groups(tokens_of(phrases)))
    return bool(clauses) and all(clause.subject for clause in clauses)


def _read_work(tokens: list[Token]) -> _Read:
    """Read tokens of which some are about the work. If none is, or they cannot be read, the answer is empty."""
    if not any(token.about for token in tokens):
        return (), []
    try:
        clauses, kept = _read_with_retry(without_remarks(tokens))
        refuse_narrowed(tokens, kept)
    except Unreadable:
        return (), []
    return clauses, kept


def _read_with_retry(tokens: list[Token]) -> _Read:
    """Read the tokens as they stand or, failing that, without their framing."""
    try:
        return _read(tokens)
    except Unreadable:
        unframed = without_framing(with_guessed_verbs(tokens))
        if unframed == tokens:
            raise
        clauses, kept = _read(unframed)
        # Before "entropy above 1.5", the words left out may be the ones that made it a warning.
        if is_warning(clauses):
            raise
        return clauses, kept


def _read(tokens: list[Token]) -> _Read:
    """Run stages 3 to 5 once."""
    kept = without_asides(tokens)
    return clauses_of(drafts_of(kept)), kept
