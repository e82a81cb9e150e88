"""Finds passwords that have no label, by the mix of characters that sites ask for: `Summer2031!`, `p@ssW0rd`."""

from collections.abc import Iterator

from dialectic_mcp.rules.masking.finding import Span, ascii_regex

# A word that stands alone, in quotes or after a sign, and has a digit in it.
_WORD = ascii_regex(
    r"""(?<![^\s"'`=:,(/“‘])(?=[A-Za-z_!@#$%^&*.+~?-]{0,63}+\d)"""
    r"""[A-Za-z0-9][\w!@#$%^&*.+~?-]{7,63}+(?![^\s"'`,;)/\\”’])"""
)
_SYMBOLS = frozenset("!@#$%^&")
# In lower case, digits that stand for letters or end a word: `s3cr3t!pass`, `hunter22!`.
_LOWER_CASE_PASSWORD = ascii_regex(r"[a-z][a-z\d_@$-]*[!#][a-z]*\d*!*(?<![a-z]#\d)")
# Other things that mix them: addresses, versions, issues, revisions, escapes, variables, globs and arithmetic.
_NO_PASSWORD = ascii_regex(
    r"@[\w-]+\.\w|@(?:v?\d{1,2}|latest|next|main|master|localhost)$|@[\^~]|^[\w.-]*[a-z-]#\d{1,3}$|HEAD|\.\."
    r"|^[a-z\d]+#[a-z]+-"
    r"|%[2-7][0-9A-F]|%[A-Za-z]\W?%|\$[A-Z_]{3}|\.\*|\*\.|\*\*|\*$|&&|\.[a-z]{1,4}(?:#|$)|!\."
)
# Short and random: letters of both cases and digits take turns, as they do in no name.
_SHORT_RANDOM = ascii_regex(r"(?=(?:[A-Za-z]{0,8}+\d{1,3}+){3})[A-Za-z0-9]{10,19}")
_NAME_OR_NUMBER = ascii_regex(r"[a-z]{5}|[A-Z][a-z]{3}.*[A-Z][a-z]{3}|\d{4}|^0x")


def find(text: str) -> Iterator[Span]:
    """Find the words that look like a password and like nothing else."""
    for word in _WORD.finditer(text):
        value = word[0].rstrip(".?")
        if _is_password(value):
            yield Span(word.start(), word.start() + len(value))


def _is_password(word: str) -> bool:
    has_both_cases = word != word.lower() and word != word.upper()
    if _SYMBOLS.isdisjoint(word):
        return has_both_cases and bool(_SHORT_RANDOM.fullmatch(word)) and not _NAME_OR_NUMBER.search(word)
    if not (has_both_cases or _LOWER_CASE_PASSWORD.fullmatch(word)):
        return False
    return not _NO_PASSWORD.search(word)
