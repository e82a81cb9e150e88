"""Free text that looks like a conflict: the same topic with another number, a negation or an opposite."""

from functools import lru_cache

from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.knowledge.model import Finding
from dialectic_mcp.rules.knowledge.values import canonical
from dialectic_mcp.rules.knowledge.words import FILLER, stem, words
from dialectic_mcp.rules.regexes import regex

READ = 1000
_NUMBER = regex(r"(?<![\w.])v?(\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)*)")
_CONTRACTED = regex(r"\b(?:\w+n['’]t|cannot|(?:do|does|did|is|are|was|ca|wo)nt)\b")
_NEGATIONS = frozenset("not no never none nothing neither without".split())
_SPELLED = {
    word: str(n) for n, word in enumerate("zero one two three four five six seven eight nine ten".split())
}
_UNITS = frozenset(map(stem, "ms sec second min minute h hour day kb mb gb longer".split()))
_OPPOSITES = {
    stem(negative): stem(positive)
    for negative, _, positive in (
        pair.partition("/")
        for pair in "disabled/enabled false/true fails/passes broken/works unsafe/safe unsupported/supported "
        "unavailable/available invalid/valid incompatible/compatible unstable/stable optional/required "
        "forbidden/allowed incorrect/correct".split()
    )
}


@immutable
class _Statement:
    topic: frozenset[str]
    numbers: frozenset[str]
    negated: bool


def may_conflict(one: Finding, other: Finding) -> bool:
    """Guess from their summaries whether two findings disagree.

    Findings that both have a subject and a value are compared by those, not by their words.
    """
    if one.claim and other.claim and one.claim[0] == other.claim[0]:
        return False
    first, second = _read(one.summary[:READ]), _read(other.summary[:READ])
    shared = len(first.topic & second.topic)
    smaller, larger = sorted((len(first.topic), len(second.topic)))
    if not shared or shared < 0.65 * smaller or shared < 0.4 * larger:
        return False
    other_numbers = bool(first.numbers - second.numbers and second.numbers - first.numbers)
    # "It is 30" and "it is not 60" agree.
    return other_numbers != (first.negated != second.negated)


@lru_cache(maxsize=64)
def _read(summary: str) -> _Statement:
    """Reduce a summary to its topic words, its numbers and whether it is negated."""
    text = _CONTRACTED.sub("not", summary.lower())
    numbers = {canonical(found[1]) for found in _NUMBER.finditer(text)}
    topic, negated = set(), False
    for word in words(_NUMBER.sub(" ", text), asking=True):
        root = stem(word)
        negated ^= word in _NEGATIONS or root in _OPPOSITES
        if word in _SPELLED:
            numbers.add(canonical(_SPELLED[word]))
        elif word not in FILLER and word not in _NEGATIONS and root not in _UNITS:
            topic.add(_OPPOSITES.get(root, root))
    return _Statement(frozenset(topic), frozenset(numbers), negated)
