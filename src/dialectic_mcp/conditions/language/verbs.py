"""Taking a word outside the vocabulary for a verb, where its place shows one and the rest settles the meaning."""

from dialectic_mcp.conditions.language.lexer import Word
from dialectic_mcp.conditions.language.lexicon import DEEDS, GRAMMAR, JUDGEMENTS, STANCES, STATISTICS
from dialectic_mcp.conditions.language.talk import DISTANCING, NOUNS

_BEFORE_VERB = frozenset({"will", "must", "should", "shall", "not", "never", "to", "please"})
# These speak of a change, a look, a duration or a recalculation, and not of where the value is.
_UNSAFE = frozenset({
    "adjust", "appear", "begin", "change", "deviate", "differ", "double", "dwell", "fake", "flicker", "fluctuate",
    "fudge", "halve", "ignore", "linger", "normalise", "normalize", "oscillate", "persist", "pretend", "redefine",
    "rescale", "round", "seem", "seldom", "shift", "sometimes", "swing", "tend", "trend", "try", "vary", "wobble",
})  # fmt: skip
_STEERING = frozenset({"scale", "moderate", "slow", "strengthen", "roll", "enhance", "harden"})
_NOT_VERBS = (DEEDS | STANCES | GRAMMAR | JUDGEMENTS | STATISTICS | DISTANCING | NOUNS | _UNSAFE) - _STEERING


def with_guessed_verbs(words: list[Word]) -> list[Word]:
    """Only "for" and "within" say by themselves whether a bound is held or reached."""
    windows = [word for word in words if word.kind == "WINDOW"]
    if not windows or any(
        word.value not in ("for", "within") or "checkin" not in word.text for word in windows
    ):
        return words
    return [
        Word("cue", "", word.text) if _may_be_verb(word) and _is_verb_place(words, place) else word
        for place, word in enumerate(words)
    ]


def _may_be_verb(word: Word) -> bool:
    text = word.text
    return (
        word.kind == "other"
        and text.isalpha()
        and text not in _NOT_VERBS
        and not text.endswith(("ly", "ed", "ing", "s"))
    )


def _is_verb_place(words: list[Word], place: int) -> bool:
    """As in "entropy must not stray above" and "I will coax entropy down to"."""
    ahead = words[place + 1 : place + 4]
    auxiliary = place > 0 and words[place - 1].text in _BEFORE_VERB
    if auxiliary and [word.kind for word in ahead if word.text not in ("back", "up", "down", "to")][:1] == [
        "CMP"
    ]:
        return True
    owned = bool(ahead) and ahead[0].text in ("my", "your", "the")
    if len(ahead) < 3 or not (auxiliary or (owned and place == 0)):
        return False
    metric, after = ahead[1:] if owned else ahead[:2]
    return metric.kind == "METRIC" and after.text in ("back", "down", "up")
