"""Masks the arguments of a tool's call. Each text is masked as it is, and not as JSON would escape it."""

from collections.abc import Mapping
from functools import lru_cache
from itertools import pairwise

from dialectic_mcp.rules.masking.finding import MASK
from dialectic_mcp.rules.masking.masker import mask, mask_command
from dialectic_mcp.rules.masking.names import Secrecy, kind_of
from dialectic_mcp.rules.regexes import regex

_CUT = "… [the rest is not shown]"
_DEEPEST = 8
# What is typed or stored under a label that another argument gives: `{"field": "Password", "text": "x"}`.
_VALUES = regex(r"(?i)(?:secret_?|new_?|string_?|encrypted_?)?(?:values?|text|string_?data|data)")
_ABOUT_SECRETS = regex(r"(?i)secret|passw|passphrase|credential|token|api[ _-]?key|\bpin\b|\bcvv\b")
_NAMES_FILE = regex(r"(?i)\w{0,20}path\w{0,20}|(?:target_?)?file(?:_?name)?")
_CONTENT = regex(r"(?i)(?:old_?|new_?|file_?)?(?:contents?|text|string|str)|edits|body|data|repl|needle")
_RUNS = regex(r"(?i)\w{0,20}(?:command|cmd|script|code)s?")
# Characters: of a key or a label, the least that is shown of a value, and what is masked beyond a cut.
_LONGEST_LABEL, _LEAST_SHOWN, _BEYOND_CUT = 100, 40, 4000


def mask_arguments(tool: str, given: Mapping[str, object], room: int) -> dict[str, object]:
    """Mask a call's arguments, leave out the content of any file, and cut the rest to about `room` characters."""
    return _of_object(given, room, 0, is_secret=bool(_ABOUT_SECRETS.search(tool)))


def _of_object(given: Mapping[str, object], room: int, depth: int, *, is_secret: bool) -> dict[str, object]:
    """Share the room out from the shortest value up, so that no long one hides another."""
    labels = (value for key, value in given.items() if isinstance(value, str) and not _VALUES.fullmatch(key))
    is_secret = is_secret or any(len(each) <= _LONGEST_LABEL and _is_label(each) for each in labels)
    is_about_file = any(map(_NAMES_FILE.fullmatch, given))
    keys = sorted(given, key=lambda key: (len(str(given[key])), key))
    masked: dict[str, object] = {}
    for done, key in enumerate(keys):
        if room <= 0:
            return masked | {"…": f"{len(keys) - done:,} more"}
        # A key that came twice has spaces after it.
        name, value = key.rstrip(), given[key]
        if is_about_file and _CONTENT.fullmatch(name) and not isinstance(value, dict):
            value = "[content left out]"
        elif _hides(name[:_LONGEST_LABEL], value) or (is_secret and _VALUES.fullmatch(name)):
            value = MASK
        else:
            share = max(room // (len(keys) - done), _LEAST_SHOWN)
            value = _of_value(name, value, share, depth + 1, is_secret=is_secret)
        masked[_of_key(key[: _LONGEST_LABEL + _BEYOND_CUT])] = value
        room -= len(str({key: value}))
    return masked


def _of_value(key: str, value: object, room: int, depth: int, *, is_secret: bool) -> object:
    if isinstance(value, str):
        return _of_text(key, value, room)
    if not isinstance(value, dict | list):
        return value
    if depth > _DEEPEST:
        return "…"
    if isinstance(value, dict):
        return _of_object(value, room, depth, is_secret=is_secret)
    items: list[object] = []
    for before, item in pairwise(["", *value]):
        if room <= 0:
            return [*items, f"… {len(value) - len(items):,} more"]
        # The word before may be its label, as in `["--password", "x"]`.
        if isinstance(before, str) and before.startswith("-") and _hides(before[:_LONGEST_LABEL], item):
            items.append(MASK)
        else:
            items.append(_of_value(key, item, max(room, _LEAST_SHOWN), depth + 1, is_secret=is_secret))
        room -= len(str(items[-1])) + 4
    return items


@lru_cache(maxsize=256)
def _of_key(key: str) -> str:
    """The same few keys come again in call after call."""
    return _of_text("", key, _LONGEST_LABEL)


def _of_text(key: str, text: str, room: int) -> str:
    start = text[: room + _BEYOND_CUT]
    masked = mask_command(start) if _RUNS.fullmatch(key) else mask(start)
    return masked if start == text and len(masked) <= room else f"{masked[:room]}{_CUT}"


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
