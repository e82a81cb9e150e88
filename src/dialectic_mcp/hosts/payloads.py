"""Reading the JSON that hosts send, whatever shape it turns out to have."""

import json
import os
import re
import shlex
from pathlib import Path
from typing import Any

# The closing quote may be missing.
_STRING_AT = r'(?<!\\)"{}"\s*+:\s*+"((?:[^"\\]++|\\u[0-9a-fA-F]{{4}}|\\["\\/bfnrt])*+)'
_END_BYTES = 40_000
_TIMING_KEY = re.compile(r"duration|elapsed|timestamp", re.IGNORECASE)


def json_object(text: str) -> dict[str, Any] | None:
    """Parse a JSON object. Anything else gives None."""
    try:
        fields = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        return None
    return fields if isinstance(fields, dict) else None


def pick(text: str, key: str) -> str:
    """Find the first string under this key in JSON that may be damaged or cut short."""
    found = re.search(_STRING_AT.format(key), text)
    return str(json.loads(f'"{found[1]}"', strict=False)) if found else ""


def text_at(fields: object, key: str) -> str:
    """Return the string under a key, or an empty one if there is none."""
    value = fields.get(key) if isinstance(fields, dict) else None
    return value if isinstance(value, str) else ""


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


def end_of_file(path: str) -> str:
    """Read the end of a file in which the host has kept a long output. One that is gone gives ""."""
    try:
        if not Path(path).is_file():
            return ""
        with Path(path).open("rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - _END_BYTES))
            return file.read(_END_BYTES).decode(errors="replace")
    except (OSError, ValueError):
        return ""
