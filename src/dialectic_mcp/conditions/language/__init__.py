"""The condition language: from one condition in plain English to what it promises.

`parse(text)` is the only entry. It is pure and uses no model, so a text always gets the same answer:
measured, attested, unreadable or vague. docs/language.md is the reference for those who write conditions.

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
   attested if it names an action and a thing, and vague otherwise.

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
6. Add examples to docs/language.md, where each is run as a test.
"""

from dialectic_mcp.conditions.language.fallback.concreteness import is_concrete
from dialectic_mcp.conditions.language.fallback.tracked import bounds_tracked, mentions
from dialectic_mcp.conditions.language.lexer import tokenize
from dialectic_mcp.conditions.language.meaning.clauses import clauses_of
from dialectic_mcp.conditions.language.meaning.sides import is_warning
from dialectic_mcp.conditions.language.omissions.asides import without_asides
from dialectic_mcp.conditions.language.omissions.framing import without_framing
from dialectic_mcp.conditions.language.omissions.verbs import with_guessed_verbs
from dialectic_mcp.conditions.language.refusals import Unreadable
from dialectic_mcp.conditions.language.spelling import spell
from dialectic_mcp.conditions.language.syntax.parser import drafts_of
from dialectic_mcp.conditions.language.tokens import Token
from dialectic_mcp.conditions.reading import Clause, Parsed

__all__ = ["parse"]

_REMEDY = (
    "Write each bound plainly, such as 'S < 0.8 within 5 check-ins', and anything else as its own condition."
)
_VAGUE = "Nobody could check this yet. Give a number to stay above or below, or an action and the thing it is done to."


def parse(text: str) -> Parsed:
    """Say what a text promises. Any text gets an answer."""
    line = spell(text)
    tokens = tokenize(line)
    try:
        return Parsed("measured", _read_with_retry(tokens))
    except Unreadable as reason:
        if bounds_tracked(tokens):
            detail = f"This bounds a tracked quantity, but could not be read in full. {reason} {_REMEDY}"
            return Parsed("vague", problem="unreadable", detail=detail, mentions=mentions(tokens))
    if is_concrete(text, line):
        return Parsed("attested")
    return Parsed("vague", problem="vague", detail=_VAGUE, mentions=mentions(tokens))


def _read_with_retry(tokens: list[Token]) -> tuple[Clause, ...]:
    """Read the tokens as they stand or, failing that, without their framing."""
    try:
        return _read(tokens)
    except Unreadable:
        unframed = without_framing(with_guessed_verbs(tokens))
        if unframed == tokens:
            raise
        clauses = _read(unframed)
        # Before "entropy above 1.5", the words left out may be the ones that made it a warning.
        if is_warning(clauses):
            raise
        return clauses


def _read(tokens: list[Token]) -> tuple[Clause, ...]:
    """Run stages 3 to 5 once."""
    return clauses_of(drafts_of(without_asides(tokens)))
