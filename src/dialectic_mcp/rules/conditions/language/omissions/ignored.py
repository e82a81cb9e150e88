"""Quoting what was left out of a reading, in the writer's own words."""

from difflib import SequenceMatcher

from dialectic_mcp.rules.conditions.language.omissions.remarks import is_closing
from dialectic_mcp.rules.conditions.language.omissions.small_talk import is_small_talk
from dialectic_mcp.rules.conditions.language.spelling import spell
from dialectic_mcp.rules.conditions.language.tokens import SUBJECTS, Tag, Token, left_out, text_of
from dialectic_mcp.rules.conditions.language.vocabulary import word_class, wording
from dialectic_mcp.rules.regexes import regex

_IDLE = (
    word_class("courtesies")
    | word_class("around_a_courtesy")
    | word_class("topics")
    | word_class("idle_words")
)
# A word as it was typed. A dash or a bracket may join two with no space.
_TYPED_WORD = regex(r"[^\s—(]+")
_AROUND = " \t\r\n,;:.!?-–—*"

Stretch = tuple[int, int]


def ignored(text: str, tokens: list[Token], kept: list[Token]) -> tuple[str, ...]:
    """List the stretches of a text whose tokens were not kept, without mere courtesies, labels and filler."""
    stretches = [(start, end) for start, end in left_out(tokens, kept) if _says_something(tokens[start:end])]
    if not stretches:
        return ()
    spans = _spans(text, tokens)
    quoted = []
    for start, end in stretches:
        worded = [spans[place] for place in range(start, end) if place in spans]
        if worded:
            quoted.append(_trimmed(text[worded[0][0] : worded[-1][1]]))
    return tuple(quoted)


def _says_something(stretch: list[Token]) -> bool:
    words = [token for token in stretch if any(map(str.isalnum, token.text))]
    if not words or is_closing(words) or wording("label").fullmatch(text_of(words)):
        return False
    return not all(
        is_small_talk(token) or token.text in _IDLE or token.tag in (*SUBJECTS, Tag.JOINER) for token in words
    )


def _spans(text: str, tokens: list[Token]) -> dict[int, Stretch]:
    """Find where each token, by its place, stands in the text. Punctuation is passed over.

    Spelling keeps no places. So each typed word is spelled by itself, and the two runs of words are lined up.
    """
    typed = [(word, found.span()) for found in _TYPED_WORD.finditer(text) for word in _words(spell(found[0]))]
    spelled = [(word, place) for place, token in enumerate(tokens) for word in _words(token.text)]
    matcher = SequenceMatcher(
        None, [word for word, _ in spelled], [word for word, _ in typed], autojunk=False
    )
    spans: dict[int, Stretch] = {}
    for change, start, end, typed_start, typed_end in matcher.get_opcodes():
        if typed_start == typed_end:
            continue
        for offset, (_, place) in enumerate(spelled[start:end]):
            first, last = typed_start, typed_end - 1
            if change == "equal":
                first = last = typed_start + offset
            earlier = spans.get(place, typed[first][1])
            spans[place] = (earlier[0], typed[last][1][1])
    return spans


def _words(line: str) -> list[str]:
    return [word for word in line.split() if any(map(str.isalnum, word))]


def _trimmed(stretch: str) -> str:
    """Take off the punctuation around a stretch, and a bracket whose partner lies outside it."""
    stretch = stretch.strip(_AROUND)
    if stretch.count(")") > stretch.count("("):
        stretch = stretch.removesuffix(")")
    if stretch.count("]") + stretch.count("[") == 1 or (stretch.startswith("[") and stretch.endswith("]")):
        stretch = stretch.strip("[]")
    return stretch.strip(_AROUND)
