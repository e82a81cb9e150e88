"""Splitting the words of a text into clauses, by the grammar in grammar.lark."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

from dialectic_mcp.conditions.language.lexer import BANDS, Unreadable, Word
from dialectic_mcp.conditions.language.lists import with_shared_limits

if TYPE_CHECKING:
    from lark import Lark

UNKNOWN = "Part of it was not understood, such as an exception, a condition or a further promise."
SHAPE = "Its parts do not fit together as a quantity, a bound and a window."

_LIGHT = frozenset({"pause", "dash", "line"})
_COMPLETING = BANDS | {"NUM", "SIGN", "PASS", "SPAN", "NO", "FREE"}
_STRENGTH = ("line", "pause", "dash", "with", "and", "stop", "or")


@dataclass(slots=True)
class Phrase:
    """One clause: the rule that matched it, its words and the joint before it."""

    rule: str
    words: list[Word]
    joint: str

    def all(self, *kinds: str) -> list[Word]:
        return [word for word in self.words if word.kind in kinds]


def phrases_of(words: list[Word]) -> list[Phrase]:
    if any(word.kind == "other" for word in words):
        raise Unreadable(UNKNOWN)
    from lark import Tree, UnexpectedInput

    terminals = _without_idle_joints(with_shared_limits(_with_cues(words)))
    try:
        tree = _parser().parse(terminals)
    except UnexpectedInput:
        raise Unreadable(SHAPE) from None
    phrases, joint = [], "stop"
    for child in tree.children:
        if isinstance(child, Tree):
            leaves: Iterator[Any] = child.scan_values(lambda _: True)
            phrases.append(Phrase(str(child.data), [leaf.value for leaf in leaves], joint))
        else:
            joint = child.value.value
    return phrases


@cache
def _parser() -> "Lark":
    from lark import Lark, Token
    from lark.lexer import Lexer

    class Given(Lexer):
        def __init__(self, _: object) -> None:
            pass

        def lex(self, words: list[Word]) -> Iterator[Token]:  # type: ignore[override]
            for word in words:
                token = Token(word.kind, word.text)
                token.value = word
                yield token

    grammar = files(__package__).joinpath("grammar.lark").read_text(encoding="utf-8")
    return Lark(grammar, parser="lalr", lexer=Given, maybe_placeholders=False)


def _with_cues(words: list[Word]) -> list[Word]:
    """The terminals, each with its cues. Joints in a row become one, and so does a metric named twice."""
    terminals: list[Word] = []
    cues: list[Word] = []
    for word in [*words, Word("JOINT", "stop", ".")]:
        last = terminals[-1] if terminals else None
        if word.kind in ("cue", "FROM"):
            if word.value or word.kind == "FROM":
                cues.append(word)
        elif word.kind != "JOINT":
            terminals.append(Word(word.kind, word.value, word.text, tuple(cues)))
            cues = []
        elif last and last.kind != "JOINT":
            last.after, cues = tuple(cues), []
            terminals.append(word)
        else:
            if word.value not in _LIGHT or (last and all(cue.kind == "FROM" for cue in cues)):
                cues = _dropped(cues)
            if last and _STRENGTH.index(word.value) > _STRENGTH.index(last.value):
                terminals[-1] = word
    if terminals and terminals[-1].value == "or":
        raise Unreadable(SHAPE)
    return terminals[:-1]


def _dropped(cues: list[Word]) -> list[Word]:
    """Cues with no clause of their own may only be lead-ins, as in "Agreed."."""
    if any(cue.value not in ("lead", "to", "it", "apiece", "") for cue in cues):
        raise Unreadable(SHAPE)
    return []


def _without_idle_joints(words: list[Word]) -> list[Word]:
    """Drop the punctuation that stands inside a clause, so that each joint left divides two things."""
    kept: list[Word] = []
    complete = windowed = False
    seen: set[str] = set()
    for place, word in enumerate(words):
        if word.kind == "JOINT":
            following = words[place + 1]
            signed = following.kind != "WINDOW" and following.text[0].isdigit() and seen != {"COUNT"}
            if word.value == "dash" and signed:
                raise Unreadable(SHAPE)
            if complete and not windowed and _trails(word, words[place + 1 : place + 3]):
                following.before += (Word("cue", "shared", ""),)
                continue
            if complete and not windowed and word.value in _LIGHT and following.kind == "WINDOW":
                raise Unreadable("It is not clear which clause a window belongs to.")
            if (not complete and _inside(kept[-1], word, following)) or _inverted(kept[-1], word, following):
                continue
            complete = windowed = False
            seen = set()
        elif word.kind == "METRIC" and kept and _renames(kept[-1], word):
            kept[-1].value = max(kept[-1].value, word.value, key=len)
            kept[-1].after += word.before + word.after
            continue
        seen.add(word.kind)
        complete = complete or word.kind in _COMPLETING or (word.kind == "COUNT" and _listed(kept))
        complete = complete or ("EVERY" in seen and bool(seen & {"CHECKIN", "GAP"}))
        windowed = windowed or word.kind == "WINDOW"
        kept.append(word)
    return kept


def _trails(joint: Word, ahead: list[Word]) -> bool:
    """Whether a window that is set off on its own belongs to what came before."""
    if ahead[0].kind != "WINDOW" or joint.value in ("and", "or", "with"):
        return False
    return len(ahead) == 1 or (
        joint.value in _LIGHT and ahead[1].kind == "JOINT" and ahead[1].value not in _LIGHT
    )


def _inside(previous: Word, joint: Word, following: Word) -> bool:
    if previous.kind == "METRIC" and following.kind == "METRIC":
        return joint.value in _LIGHT and _renames(previous, following)
    if previous.kind == "WINDOW":
        return joint.value not in ("and", "or")
    if previous.kind == "METRIC" and any(cue.value == "it" for cue in following.before):
        return joint.value != "or"
    return joint.value in _LIGHT and not previous.kind == following.kind == "COUNT"


def _inverted(previous: Word, joint: Word, following: Word) -> bool:
    """As in "0.8, at most"."""
    return joint.value == "pause" and previous.kind in ("NUM", "COUNT", "SPAN") and following.kind == "POST"


def _renames(first: Word, second: Word) -> bool:
    return first.kind == "METRIC" and first.value.strip("|") == second.value.strip("|")


def _listed(kept: list[Word]) -> bool:
    """Whether a count here continues a list, as in "no failures, rejects or repeats"."""
    return [word.kind for word in kept[-2:]] == ["COUNT", "JOINT"]
