"""Text as the words that are indexed and searched. A word holds only letters and digits, so none is syntax."""

import unicodedata
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

from dialectic_mcp.rules.regexes import regex

LONGEST_WORD = 64
MOST_TERMS = 32
# In an indexed text, this parts the headline from the rest.
DIVIDER = "|"

FILLER = frozenset(
    "a an the and or but if so of to in on at by for with from as is are was were be been being am it its "
    "this that these those i my me we our you your they their do does did have has had will would can could "
    "should may might must there then than when what which who how why where about into s t".split()
)
# Thai, Lao, Burmese, Khmer, kana, Han and Hangul: scripts in which a space does not mark each word.
_UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003134f"
)
_LETTER = rf"[^\W_{_UNSPACED}]"
_RUN = regex(rf"((?:(?=\w)[{_UNSPACED}])+)|{_LETTER}+(?:(?:_+|[.-]){_LETTER}+)*")
_JOINT = regex(r"[_.-]+|(?<=[a-z])(?=[A-Z][a-z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
# Names such as C++, g++ and F#, which would else be one letter.
_SIGNED = regex(r"\b([A-Za-z])(?:(\+\+)|#(?!\w))")
_JOINT_OF_DIGITS = regex(r"(?<=\d)[_.-]+(?=\d)")
_ENDING = regex(r"(?<=\w{3})(?:ations?|ions?|ating|ated|ates?|ings?|ie[sd]|ed|es|ly|(?<!s)s|e|y)$")


def words(text: str, *, asking: bool = False) -> Iterator[str]:
    """Split text into lower-case words without accents. `asking` is for a query.

    An identifier gives its parts and itself. Unspaced text gives each pair of characters.
    """
    if "++" in text or "#" in text:
        text = _SIGNED.sub(lambda name: name[1].lower() + ("pp " if name[2] else "sharp "), text)
    for chunk in _unaccented(text).split():
        # Most words are plain, and the patterns are slow.
        if chunk.isascii() and chunk.isalnum() and chunk.islower():
            yield chunk[:LONGEST_WORD]
        else:
            yield from _words_in(chunk, asking)


def _words_in(chunk: str, asking: bool) -> Iterator[str]:
    for run in _RUN.finditer(chunk):
        if run[1]:
            yield from map("".join, pairwise(run[1]))
            if not asking or len(run[1]) == 1:
                yield from run[1]
            continue
        parts = [run[0]] if run[0].isalnum() and run[0].islower() else _JOINT.split(run[0])
        if len(parts) > 1:
            parts.append(_JOINT.sub("", _JOINT_OF_DIGITS.sub("x", run[0])))
        for part in parts:
            yield part.casefold()[:LONGEST_WORD]


def indexed(headline: Iterable[str | None], rest: Iterable[str | None]) -> str:
    """Build the text to index: the words of the headline, the divider, then the words of the rest."""
    first, second = (" ".join(filter(None, texts)) for texts in (headline, rest))
    return " ".join([*words(first), DIVIDER, *words(second)])


def terms(query: str, most: int = MOST_TERMS) -> list[str]:
    """The words to search for. Of too many, those at either end are kept, and then the longest."""
    every = list(dict.fromkeys(words(" ".join(dict.fromkeys(query.split())), asking=True)))
    telling = [word for word in every if word not in FILLER] or every
    if len(telling) <= most:
        return telling
    edge = most // 4
    middle = sorted(telling[edge:-edge], key=len, reverse=True)
    return [*telling[:edge], *middle[: most - 2 * edge], *telling[-edge:]]


@lru_cache(maxsize=20_000)
def stem(word: str) -> str:
    """A start that the forms of an English word share."""
    start = _ENDING.sub("", word)
    doubled = start != word and len(start) > 3 and start[-1] == start[-2] and start[-1] not in "ls"
    return start[:-1] if doubled else start


def _unaccented(text: str) -> str:
    """Remove accents and invisible formatting characters. A zero-width space stays, to part words."""
    if text.isascii():
        return text
    apart = unicodedata.normalize("NFKD", text)
    unseen = {
        ord(char): None
        for char in set(apart)
        if unicodedata.category(char) in ("Mn", "Mc", "Me", "Cf") and char != "\u200b"
    }
    return unicodedata.normalize("NFC", apart.translate(unseen))
