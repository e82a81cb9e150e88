"""The two checks on a command that need no database, and so hold when all else has failed."""

import re
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

from dialectic_mcp.hosts import gate

# Characters. Reading a longer line as shell could outlast the host's timeout, which lets the call through.
LONGEST = 100_000
_UNQUOTED = str.maketrans("", "", "'\"\\")
_WILDCARD = re.compile(r"\[[^\]]+\]|[*?\s]")
_MENTION = re.compile(r"dialectic[^\n]{0,500}")

_LIST = re.compile(r"""^[^#\n]*?\bhigh_stakes["']?[ \t]*=""", re.MULTILINE)
# A string, a comment, or what ends the list even if its bracket is missing: the next key or table.
_IN_LIST = re.compile(
    r"""(?P<string>"{3}.*?"{3}|'{3}.*?'{3}|"(?:[^"\\\n]|\\.)*"|'[^'\n]*')|#[^\n]*"""
    r"""|(?P<end>\]|^[ \t]*(?:\[[\w.]+\]|[\w.]+[ \t]*=))""",
    re.MULTILINE | re.DOTALL,
)


def is_high_stakes(command: str, patterns: Sequence[str]) -> bool:
    if len(command) <= LONGEST:
        return gate.high_stakes(command, patterns)
    bare = command.translate(_UNQUOTED)
    return any(_in_order(_WILDCARD.split(p.translate(_UNQUOTED)), bare) for p in patterns if p.strip())


def is_operators(command: str) -> bool:
    if len(command) <= LONGEST:
        return gate.operator_only(command)
    mentions = islice(_MENTION.finditer(command.translate(_UNQUOTED)), LONGEST // 500)
    return any(gate.operator_only(found[0]) for found in mentions)


def _in_order(words: list[str], text: str) -> bool:
    at = 0
    for word in words:
        if (at := text.find(word, at)) < 0:
            return False
        at += len(word)
    return True


def listed_in(config: Path) -> list[str]:
    """The high-stakes patterns of a config file, whatever else is wrong with it."""
    try:
        text = config.read_text(encoding="utf-8-sig", errors="replace") if config.is_file() else ""
    except OSError:
        return []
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
