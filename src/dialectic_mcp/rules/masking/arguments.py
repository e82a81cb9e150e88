"""Masks the arguments of a tool's call. Each text is masked as it is, and not as JSON would escape it."""

import re
from collections.abc import Mapping

from dialectic_mcp.rules.clipping import clipped
from dialectic_mcp.rules.masking.finding import MASK
from dialectic_mcp.rules.masking.masker import mask, mask_command
from dialectic_mcp.rules.masking.names import Secrecy, kind_of

_DEEPEST = 8
# What is typed or stored under a label that another argument gives: `{"field": "Password", "text": "x"}`.
_VALUES = re.compile(r"(?i)(?:secret_?|new_?|string_?|encrypted_?)?(?:values?|text|string_?data|data)")
_ABOUT_SECRETS = re.compile(r"(?i)secret|passw|passphrase|credential|token|api[ _-]?key|\bpin\b|\bcvv\b")
_NAMES_FILE = re.compile(r"(?i)\w{0,20}path\w{0,20}|(?:target_?)?file(?:_?name)?")
_CONTENT = re.compile(r"(?i)(?:old_?|new_?|file_?)?(?:contents?|text|string|str)|edits|body|data|repl|needle")
_LONGEST_LABEL = 100
_RUNS = re.compile(r"(?i).*(?:command|cmd|script)s?")


class _Masker:
    """It reads only so many characters, and puts an ellipsis for the rest."""

    def __init__(self, room: int) -> None:
        self.room = room

    def of_object(self, given: Mapping[str, object], depth: int, *, is_secret: bool) -> dict[str, object]:
        labels = (
            value for key, value in given.items() if isinstance(value, str) and not _VALUES.fullmatch(key)
        )
        is_secret = is_secret or any(len(each) <= _LONGEST_LABEL and _is_label(each) for each in labels)
        is_about_file = any(map(_NAMES_FILE.fullmatch, given))
        masked: dict[str, object] = {}
        for key, value in given.items():
            if self.room <= 0:
                return {**masked, "…": "…"}
            shown = self.of_text("", key)
            if is_about_file and _CONTENT.fullmatch(key) and not isinstance(value, dict):
                masked[shown] = "[content left out]"
            elif _hides(key, value) or (is_secret and _VALUES.fullmatch(key)):
                masked[shown] = MASK
            else:
                masked[shown] = self.of_value(key, value, depth + 1, is_secret=is_secret)
        return masked

    def of_value(self, key: str, value: object, depth: int, *, is_secret: bool) -> object:
        self.room -= 4
        if isinstance(value, str):
            return self.of_text(key, value)
        if isinstance(value, dict | list) and depth > _DEEPEST:
            return "…"
        if isinstance(value, dict):
            return self.of_object(value, depth, is_secret=is_secret)
        if not isinstance(value, list):
            return value
        items = [self.of_value(key, item, depth + 1, is_secret=is_secret) for item in value if self.room > 0]
        return self._as_words(items) + ["…"] * (len(items) < len(value))

    def of_text(self, key: str, text: str) -> str:
        start = text[: max(self.room, 0) + 1000]
        self.room -= len(start)
        masked = mask_command(start) if _RUNS.fullmatch(key) else mask(start)
        return masked if len(start) == len(text) else clipped(masked + "…", max(len(masked) - 1000, 1))

    @staticmethod
    def _as_words(items: list[object]) -> list[object]:
        """Mask a word that the one before it labels, as in `["--password", "x"]`."""
        for at in range(1, len(items)):
            before = items[at - 1]
            if (
                isinstance(before, str)
                and before.startswith("-")
                and _hides(before[:_LONGEST_LABEL], items[at])
            ):
                items[at] = MASK
        return items


def mask_arguments(tool: str, given: Mapping[str, object], most: int) -> dict[str, object]:
    """Mask about the first `most` characters of a call's arguments, and leave out the content of any file."""
    return _Masker(most).of_object(given, 0, is_secret=bool(_ABOUT_SECRETS.search(tool)))


def _is_label(text: str) -> bool:
    return bool(_ABOUT_SECRETS.search(text)) or _announces_secret(text)


def _announces_secret(name: str) -> bool:
    return kind_of(name) not in (None, Secrecy.DOUBTFUL)


def _hides(key: str, value: object) -> bool:
    """Say whether a value is a secret by its key. One in doubt, such as `key`, is judged with its value."""
    if isinstance(value, bool | dict) or value in (None, ""):
        return False
    if _announces_secret(key):
        return True
    pair = f'"{key}": "{str(value)[:200]}"'
    return isinstance(value, str) and kind_of(key) is not None and mask(pair).startswith(f'"{key}": "{MASK}')
