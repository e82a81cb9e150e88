"""Stage 2: cutting a spelled line into tokens.

At each place the first phrase that matches wins. If none does, the next word is looked up by itself.
"""

import re

from dialectic_mcp.rules.conditions.language.once import once
from dialectic_mcp.rules.conditions.language.tokens import BANDS, COMPARISONS, Sense, Tag, Token, full_stop
from dialectic_mcp.rules.conditions.language.vocabulary import WORDS, Phrase, phrases
from dialectic_mcp.rules.regexes import regex

_WORD = regex("[^ ]+ ")
_BATCH = 12
# How many tokens after an "I" are looked at to tell the speaker from the metric.
_LOOKAHEAD = 13
_PASSED_OVER = frozenset({Tag.MODIFIER, Tag.ORIGIN, Tag.WINDOW})


def tokenize(line: str) -> list[Token]:
    """Cut a line, as `spell` writes it, into tokens."""
    tokens = []
    at = 0
    while word := _WORD.search(line, at):
        token, at = _phrase_at(line, word.start()) or (_single_word(word[0].removesuffix(" ")), word.end())
        tokens.append(token)
    for place, token in enumerate(tokens):
        if token.text == "i" and not _is_integrity(tokens, place):
            tokens[place] = Token(Tag.MODIFIER, Sense.FILLER, "i")
    return tokens


def _phrase_at(line: str, start: int) -> tuple[Token, int] | None:
    """Find the first phrase that starts here, and where the next token may start."""
    for scanner, batch in _scanners():
        if (found := scanner.match(line, start)) and found.lastindex:
            phrase = batch[found.lastindex - 1]
            return Token(phrase.tag, phrase.value, found[0].removesuffix(" ")), found.end()
    return None


def _single_word(text: str) -> Token:
    return Token(*WORDS.get(text, (Tag.UNKNOWN, "")), text)


@once
def _scanners() -> list[tuple[re.Pattern[str], list[Phrase]]]:
    """Compile the wordings, each with the space after it, in batches. All at once would take 4 MB more."""
    wordings = [(phrase, each) for phrase in phrases() for each in phrase.wordings.values()]
    scanners = []
    for at in range(0, len(wordings), _BATCH):
        batch = wordings[at : at + _BATCH]
        # An empty group at its end tells which wording matched, and costs one that fails nothing.
        pattern = re.compile("|".join(f"(?:{each}) ()" for _, each in batch))
        scanners.append((pattern, [phrase for phrase, _ in batch]))
    return scanners


def _is_integrity(tokens: list[Token], place: int) -> bool:
    """Whether a lone "I" is the metric: it is listed with a metric, or has a bound that nothing else owns."""
    around = [token.text for token in tokens[max(place - 1, 0) : place + 2]]
    if around == ["(", "i", ")"] or around[0] in ("<", "<=", ">", ">="):
        return True
    ahead = tokens[place + 1 : place + 1 + _LOOKAHEAD]
    telling = [token for token in ahead if token.tag not in _PASSED_OVER and token.text not in "(:)"]
    if not telling:
        return False
    # In "I will keep it below 0.8" the bound belongs to "it".
    if any(token.value is Sense.IT for token in ahead[: ahead.index(telling[0])]):
        return False
    # The padding lets the rules below look three tokens further, wherever the text ends.
    telling += [full_stop()] * 3
    if telling[0].tag is Tag.JOINER:
        listed = telling[2] if telling[1].tag is Tag.JOINER else telling[1]
        return telling[0] is ahead[0] and (listed.tag is Tag.METRIC or listed.tag in COMPARISONS)
    return _opens_free_bound(telling, compared_at_once=ahead[0].tag is Tag.COMPARISON)


def _opens_free_bound(tokens: list[Token], compared_at_once: bool) -> bool:
    """Whether the tokens open with a bound that no later word owns, as "failures" owns "at most 2"."""
    if tokens[0].tag in COMPARISONS:
        tokens = tokens[1:]
    value = tokens[0]
    if value.tag is not Tag.NUMBER:
        return value.tag in BANDS or value.tag is Tag.DIFFER
    owner = tokens[2] if tokens[1].tag is Tag.POSTFIX else tokens[1]
    if owner.tag is Tag.UNKNOWN:
        return "." in value.text or compared_at_once
    return owner.tag not in (Tag.COUNT, Tag.METRIC, Tag.GAP)
