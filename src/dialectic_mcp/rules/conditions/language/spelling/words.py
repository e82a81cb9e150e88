"""Splitting a text into lower-case words and signs, without markup, bullets or short forms."""

import re

from dialectic_mcp.rules.conditions.language.tokens import NUMBER_PATTERN
from dialectic_mcp.rules.conditions.language.vocabulary import load
from dialectic_mcp.rules.regexes import regex

_SHORT_FORMS: dict[str, str] = load("spelling")["short_forms"]
_CONTRACTIONS: dict[str, str] = load("spelling")["contractions"]
_FULL_WIDTH = {code: chr(code - 0xFEE0) for code in range(0xFF01, 0xFF5F)}
_CHARACTERS: dict[int, str] = _FULL_WIDTH | {
    ord(character): spelling
    for characters, spelling in load("spelling")["characters"].items()
    for character in characters
}

# "0,8" and "1,440"
_NUMBER_WITH_COMMA = regex(r"(?<![0-9.,\[])(?:0,[0-9]++(?!\.[0-9])|[1-9][0-9]{0,2}(?:,[0-9]{3})++)")
# "1h30m"
_HOURS_AND_MINUTES = regex(r"(?<=[0-9])h(?=[0-9]{1,2}m)")
# "sub-0.8"
_SUB = regex(r"\bsub[- ](?=0?\.?[0-9])")
_BULLET = regex(
    r"""(?:\s*+(?:
        [•‣·\u25a0-\u27bf\U0001f300-\U0001faff]    # a dot, a shape or an emoji
      | (?!-v\b)[-+#>]++(?=\s*+[a-z|\[_])          # Markdown before a word, but not minus V
      | [-+](?=\s)
      | \[[ x]?\]                                  # a tick box
      | \(?(?:[0-9]{1,2}|[a-d])[.)](?=\s)          # "1.", "(b)"
      | [ct][0-9]{1,2}[.:)](?=\s)                  # "C1:"
    ))++""",
    re.VERBOSE,
)
# A list that runs on in one line: "(1) ... (2) ...".
_FIRST_ITEM = regex(r"(?:(?:^[-\s]*+|(?<=: ))\(?[1a]\)|(?<= )(?<!one )\([1a]\)(?= \D)) ")
_LATER_ITEM = regex(r"(?<= )(?<!two )(?<!three )(?:\([2-9b-d]\)|(?<=[a-z,;.] )[2-9b-d]\)) (?=\w)")
_WORD = regex(
    rf"""
        (?<![\w.%]){NUMBER_PATTERN}(?![./][0-9]|_)(?:-(?=[a-z]))?  # a number, but no version or fraction
      | [^\W_]++(?:(?:[./'-]|_++)[^\W_]++)*+                       # a word, a path or an identifier
      | &[a-z]{{2,3}};=?                                           # an HTML entity
      | [<>=!]= | =[<>] | -v\b | \+/?- | -> | -- | &&              # a sign of several characters
      | [^\s_'] | \n
    """,
    re.VERBOSE,
)


def words_of(text: str) -> list[str]:
    """Split a text into words and signs. A line break is a word too."""
    text = text.translate(_CHARACTERS).lower()
    if "," in text:
        text = _NUMBER_WITH_COMMA.sub(_without_comma, text)
    text = _HOURS_AND_MINUTES.sub("h ", text)
    if "sub" in text:
        text = _SUB.sub("under ", text)
    return [_written_out(word) for word in _WORD.findall(_without_bullets(text))]


def _without_comma(number: re.Match[str]) -> str:
    """Take a comma after zero for a decimal point, and any other for a mark of thousands."""
    if number[0].startswith("0"):
        return number[0].replace(",", ".")
    return number[0].replace(",", "")


def _without_bullets(text: str) -> str:
    """Put a semicolon in place of each bullet, since an item of a list ends the sentence before it."""
    if ")" in text and _FIRST_ITEM.search(text) and _LATER_ITEM.search(text):
        text = _FIRST_ITEM.sub("\n- ", text, count=1)
        text = _LATER_ITEM.sub("\n- ", text)
    lines = []
    for line in text.strip().split("\n"):
        bullet = _BULLET.match(line)
        lines.append("; " + line[bullet.end() :] if bullet else line)
    return "\n".join(lines)


def _written_out(word: str) -> str:
    """Write out a short form or a contraction, and drop the hyphen that "5-minute" leaves on its number."""
    if word in _SHORT_FORMS:
        return _SHORT_FORMS[word]
    if "'" in word:
        for ending, spelling in _CONTRACTIONS.items():
            if word.endswith(ending):
                return word.removesuffix(ending) + spelling
    return word.rstrip("-") or word
