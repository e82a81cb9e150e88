"""When two subjects, or two values, are the same."""

import unicodedata
from hashlib import sha256

from dialectic_mcp.rules.regexes import regex

_SPACE_NOT_BETWEEN_DIGITS = regex(r"(?<!\d) | (?!\d)")
_AMOUNT = regex(
    r"(?P<sign>[-+−]?)(?=\.?[0-9])(?P<whole>[0-9]{1,3}(?:,[0-9]{3})+|[0-9]*)(?:\.(?P<part>[0-9]*))?"
    r"(?:e(?P<power>[-+]?[0-9]{1,3}))?(?P<unit>[^\d.,]*)"
)


def subject_key(subject: str) -> str:
    """Hash a subject so that case and spacing make no difference."""
    return _digest(squeezed(subject))


def value_key(value: str) -> str:
    """Hash a value so that case, spacing and the spelling of a number make no difference."""
    return _digest(canonical(value))


def squeezed(text: str) -> str:
    """Remove case, spacing and invisible characters. "1 2" stays apart from "12"."""
    spaced = " ".join(unicodedata.normalize("NFKC", text).casefold().split())
    seen = "".join(char for char in spaced if unicodedata.category(char) not in ("Cc", "Cf"))
    return _SPACE_NOT_BETWEEN_DIGITS.sub("", seen)


def canonical(value: str) -> str:
    """One spelling for every way to write a number, with or without a unit. No digit is rounded away."""
    text = squeezed(value)
    amount = _AMOUNT.fullmatch(text)
    if amount is None:
        return text
    part = amount["part"] or ""
    digits = (amount["whole"].replace(",", "") + part).lstrip("0")
    significant = digits.rstrip("0")
    power = int(amount["power"] or 0) - len(part) + len(digits) - len(significant)
    if not significant:
        return "0" + amount["unit"]
    sign = "-" if amount["sign"] in ("-", "−") else ""
    return f"{sign}{significant}E{power}" + amount["unit"]


def _digest(text: str) -> str:
    return sha256(text.encode(errors="surrogatepass")).hexdigest()[:32]
