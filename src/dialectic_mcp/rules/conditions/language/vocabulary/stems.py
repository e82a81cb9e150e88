"""Finding the listed form of an inflected word."""

from dialectic_mcp.rules.conditions.language.vocabulary import load, word_class

VERBS = word_class("actions") | word_class("attitudes") | word_class("light_verbs")
NOUNS = word_class("things") | word_class("ideals") | word_class("notions")
_IRREGULAR: dict[str, str] = load("spelling")["irregular_verbs"]
# An ending, and what stood in its place.
_SUFFIXES = (
    ("s", ""), ("es", ""), ("ies", "y"), ("ied", "y"), ("ed", "e"), ("ed", ""), ("ing", "e"), ("ing", ""),
)  # fmt: skip


def stem(word: str, verbs: frozenset[str] = VERBS, nouns: frozenset[str] = NOUNS) -> str:
    """Give the form in which a verb or a noun is listed, or else the word without any "re-"."""
    if word in verbs or word in nouns:
        return word
    word = word.removeprefix("re-")
    for suffix, ending in _SUFFIXES:
        if not word.endswith(suffix):
            continue
        base = word.removesuffix(suffix) + ending
        if base in verbs or base in nouns:
            return base
        doubled = base[-2:-1] == base[-1:]  # As in "pinned".
        if doubled and base[:-1] in verbs:
            return base[:-1]
    return _IRREGULAR.get(word, word)
