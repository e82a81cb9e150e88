"""What the finders are made of: spans, patterns, and tables of rules."""

import re
from collections.abc import Callable, Iterator

from dialectic_mcp.rules.regexes import regex

MASK = "[masked]"


class Span:
    """A stretch of text that holds a secret.

    It is `open_ended` if it is the value of a name or a flag, which in a shell lasts as long as its word.
    """

    __slots__ = ("end", "open_ended", "start")

    def __init__(self, start: int, end: int, open_ended: bool = False) -> None:
        self.start = start
        self.end = end
        self.open_ended = open_ended


def ascii_regex(source: str) -> re.Pattern[str]:
    """Make a pattern whose word characters, digits and blanks are those of ASCII."""
    return regex(source, re.ASCII)


class SecretPattern:
    """A pattern that finds a secret: the last group that took part, or the whole match if there is none.

    `cues` are lower-case strings, separated by `|`, of which every match holds one. `accept` judges the value.
    A slow pattern whose cues are common also names a part that it `needs`: a quick pattern, in lower case.
    """

    def __init__(self, cues: str, source: str, accept: Callable[[str], bool] = bool, needs: str = "") -> None:
        self.regex = ascii_regex(source)
        self.cues = cues.split("|")
        self.accept = accept
        self.needs = ascii_regex(needs)

    def spans(self, text: str) -> Iterator[Span]:
        for match in self.regex.finditer(text):
            group = match.lastindex or 0
            if self.accept(match[group]):
                yield Span(*match.span(group))


class PatternTable:
    """Rules, of which only those whose cue is in a text are tried on it."""

    def __init__(self, *rules: SecretPattern) -> None:
        self._by_cue: dict[str, list[SecretPattern]] = {}
        for rule in rules:
            for cue in rule.cues:
                self._by_cue.setdefault(cue, []).append(rule)

    def spans(self, text: str, lowered: str) -> list[Span]:
        cues = [cue for cue in self._by_cue if cue in lowered]
        if not cues:
            return []
        rules = {rule for cue in cues for rule in self._by_cue[cue]}
        return [span for rule in rules if rule.needs.search(lowered) for span in rule.spans(text)]
