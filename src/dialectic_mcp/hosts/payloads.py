"""Reading the JSON that hosts send, whatever shape it turns out to have."""

import json
import os
import posixpath
import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

from dialectic_mcp.rules import json_keys
from dialectic_mcp.rules.observation.calls import Replacement

# The closing quote may be missing.
_STRING_AT = r'(?<!\\)"{}"\s*+:\s*+"((?:[^"\\]++|\\u[0-9a-fA-F]{{4}}|\\["\\/bfnrt])*+)'
_END_BYTES = 40_000
# How much of a transcript's end is searched: a little at first, and more if a long output is in the way.
_TRANSCRIPT_BYTES = (100_000, 16_000_000)
_ABSOLUTE = re.compile(r"[/\\~]|[A-Za-z]:")
_TIMING_KEY = re.compile(r"duration|elapsed|timestamp", re.IGNORECASE)


def json_object(text: str) -> dict[str, Any] | None:
    """Parse a JSON object. Anything else gives None."""
    try:
        fields = json_keys.loads(text)
    except (ValueError, RecursionError):
        return None
    return fields if isinstance(fields, dict) else None


def unpacked(given: object) -> object:
    """Return a tool's input, parsed if it is a JSON object inside a string."""
    if isinstance(given, str):
        return json_object(given) or given
    return given


def pick(text: str, key: str) -> str:
    """Find the first string under this key in JSON that may be damaged or cut short."""
    found = re.search(_STRING_AT.format(key), text)
    return str(json.loads(f'"{found[1]}"', strict=False)) if found else ""


def text_at(fields: object, key: str) -> str:
    """Return the string under a key, or an empty one if there is none."""
    value = fields.get(key) if isinstance(fields, dict) else None
    return value if isinstance(value, str) else ""


def object_at(fields: object, key: str) -> dict[str, Any]:
    """Return the object under a key, or an empty one if there is none."""
    value = fields.get(key) if isinstance(fields, dict) else None
    return value if isinstance(value, dict) else {}


def is_absolute(path: str) -> bool:
    """Say whether a tool's path needs no folder, on any system."""
    return bool(_ABSOLUTE.match(path))


def path_in(folder: str, path: str) -> str:
    """Make a tool's path absolute. An empty one stays empty."""
    if not (folder and path) or is_absolute(path):
        return path
    return posixpath.normpath(f"{folder}/{path}")


def path_of_uri(path: str) -> str:
    """Turn the path of a file URI into the system's, by dropping the slash before a drive."""
    return re.sub(r"\A/(?=[A-Za-z]:(?:/|\Z))", "", path)


def replacement_in(given: object, original: object = None, *, deletes: bool = False) -> Replacement | None:
    """Read what an editing tool changes. `original` is what the file held before a write, if that is known."""
    if not isinstance(given, dict):
        return None
    if deletes:
        return Replacement(None, "", whole=True, deletes=True)
    for key in ("content", "contents", "file_text"):
        if key in given:
            return Replacement(
                original if isinstance(original, str) else None, text_at(given, key), whole=True
            )
    if "new_source" in given:
        return Replacement(None, text_at(given, "new_source"))
    edits = given["edits"] if isinstance(given.get("edits"), list) else [given]
    before, after = (
        "\n".join(text_at(each, f"{side}_string") or text_at(each, f"{side}_str") for each in edits)
        for side in ("old", "new")
    )
    return Replacement(before, after)


def command_in(given: object) -> str:
    """Return the shell line in a tool's input, which may be a list of words or JSON inside a string."""
    if isinstance(given, str):
        return pick(given, "command") or given
    command = given.get("command") if isinstance(given, dict) else None
    if isinstance(command, list):
        return shlex.join(str(word) for word in command if isinstance(word, str | int))
    return command if isinstance(command, str) else ""


def flatten(value: object) -> str:
    """Write any JSON value as text, whatever its depth and the order of its keys. Timings are left out."""
    pieces: list[str] = []
    stack = [value]
    while stack:
        item = stack.pop()
        if isinstance(item, dict):
            for key in sorted((key for key in item if isinstance(key, str)), reverse=True):
                stack += [] if _TIMING_KEY.search(key) else [item[key], f"{key}:"]
        elif isinstance(item, list):
            stack += reversed(item)
        elif isinstance(item, int) and item.bit_length() > 64:
            pieces.append(hex(item))
        elif item is not None and item != "":
            pieces.append(str(item))
    return "\n".join(pieces)


def end_of_file(path: str, size: int = _END_BYTES) -> str:
    """Read the end of a host's file, such as one with a long output. One that is gone gives ""."""
    try:
        # Each command has a dozen settings files looked for, and making a Path costs more than looking.
        if not os.path.isfile(path):  # noqa: PTH113
            return ""
        with Path(path).open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - size))
            return file.read(size).decode(errors="replace")
    except (OSError, ValueError):
        return ""


def first_entry(path: str) -> dict[str, Any]:
    """Read the first line of a JSON Lines transcript. One that is gone has none."""
    try:
        if not Path(path).is_file():
            return {}
        with Path(path).open("rb") as file:
            return json_object(file.readline(_TRANSCRIPT_BYTES[0]).decode(errors="replace")) or {}
    except (OSError, ValueError):
        return {}


def last_entry(
    path: str, word: str, wanted: Callable[[dict[str, Any]], dict[str, Any]], *, patient: bool = True
) -> dict[str, Any]:
    """Search a JSON Lines transcript from its end, and return the first part that `wanted` picks from an entry.

    Only lines with `word` are parsed. Unless `patient`, only the very end is searched.
    """
    if not (path and word):
        return {}
    for size in _TRANSCRIPT_BYTES if patient else _TRANSCRIPT_BYTES[:1]:
        for line in reversed(end_of_file(path, size).split("\n")):
            if word in line and (found := wanted(json_object(line) or {})):
                return found
    return {}
