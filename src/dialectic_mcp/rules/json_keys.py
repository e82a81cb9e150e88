"""Reading JSON in which a key may come twice. Programs differ in which value they take, so none is dropped."""

import json

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def loads(text: str) -> "Any":
    """Parse JSON leniently. A repeated key has its last value, and the earlier ones get spaces after the key."""
    return json.loads(text, strict=False, object_pairs_hook=_with_every_value)


def is_repeated(fields: object, *keys: str) -> bool:
    """Say whether an object that `loads` has read had one of these keys twice."""
    return isinstance(fields, dict) and any(f"{key} " in fields for key in keys)


def _with_every_value(pairs: list[tuple[str, object]]) -> dict[str, object]:
    fields = dict(pairs)
    if len(fields) == len(pairs):
        return fields
    spaces: dict[str, int] = {}
    for key, value in reversed(pairs):
        if key in spaces:
            while key + " " * spaces[key] in fields:
                spaces[key] += 1
            fields[key + " " * spaces[key]] = value
        spaces.setdefault(key, 1)
    return fields
