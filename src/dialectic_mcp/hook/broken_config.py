"""Picking the high-stakes list out of a config file that does not load, so that the list still holds."""

import re
import tomllib
from contextlib import suppress
from pathlib import Path

_LIST = re.compile(r"""^[^#\n]*?\bhigh[-_ ]?stakes?["']?[ \t]*[=:]""", re.MULTILINE | re.IGNORECASE)
# What an editor may have put in place of TOML's own characters. Without its NULs, UTF-16 reads as ASCII.
_PLAIN = str.maketrans("“”„‘’\u00a0", '"""\'\' ', "\0\ufffd\u200b")
# A string, a comment, or what ends the list even if its bracket is missing: the next key or table.
_IN_LIST = re.compile(
    r"""(?P<string>"{3}.*?"{3}|'{3}.*?'{3}|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')|#[^\n]*"""
    r"""|(?P<end>\]|^[ \t]*(?:\[[\w.]+\]|[\w.]+[ \t]*=))""",
    re.MULTILINE | re.DOTALL,
)


def listed_in(config: Path) -> list[str]:
    """The high-stakes patterns of a config file, whatever else is wrong with it."""
    try:
        text = config.read_text(encoding="utf-8-sig", errors="replace") if config.is_file() else ""
    except OSError:
        return []
    text = text.translate(_PLAIN)
    return [pattern for key in _LIST.finditer(text) for pattern in _strings(text, key.end())]


def _strings(text: str, start: int) -> list[str]:
    strings = []
    for found in _IN_LIST.finditer(text, start):
        if found["end"]:
            break
        if literal := found["string"]:
            value = literal[1:-1]
            with suppress(tomllib.TOMLDecodeError):
                value = tomllib.loads(f"value = {literal}")["value"]
            strings.append(value)
    return strings
