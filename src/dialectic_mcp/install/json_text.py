"""Read JSON strictly, and write a change back without touching the text around it."""

import json
import re
from typing import Any, NamedTuple

_DECODER = json.JSONDecoder()
_BLANK = re.compile(r"[ \t\r\n]*")
_TOKEN = re.compile(r'("(?:[^"\\]++|\\.)*+")(\s*+:)?|[{}]|NaN|Infinity')


class _Member(NamedTuple):
    key: str | None
    value: Any
    # The blanks before it, and where it, its value and its end are in the text.
    gap: str
    start: int
    value_start: int
    end: int


def parse(text: str) -> dict[str, Any]:
    """Read a JSON object. Blank text is an empty one.

    Raises ValueError, with the cause and its line, for text that a rewrite could damage.
    """
    if not text.strip():
        return {}
    try:
        data = json.loads(text)
    except json.JSONDecodeError as error:
        raise ValueError(f"line {error.lineno} {_explain(error)}") from None
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(data, dict):
        raise ValueError(f"line {_line(text, _skip(text, 0))} does not start a JSON object")
    _check_tokens(text)
    return data


def _explain(error: json.JSONDecodeError) -> str:
    text, at = error.doc, error.pos
    if text.startswith(("//", "/*"), at):
        return "has a comment"
    if "trailing comma" in error.msg or (
        text.startswith(("}", "]"), at) and text[:at].rstrip().endswith(",")
    ):
        return "closes a list or object after a trailing comma"
    return f"is not valid JSON ({error.msg.removesuffix(' at')})"


def _check_tokens(text: str) -> None:
    """Reject what `json.loads` lets through: NaN, Infinity and repeated keys."""
    objects: list[set[str]] = []
    for token in _TOKEN.finditer(text):
        if token[0] == "{":
            objects.append(set())
        elif token[0] == "}":
            objects.pop()
        elif not token[1]:
            raise ValueError(f"line {_line(text, token.start())} is not valid JSON ({token[0]})")
        elif token[2]:
            if (key := json.loads(token[1])) in objects[-1]:
                raise ValueError(f"line {_line(text, token.start())} repeats the key {json.dumps(key)}")
            objects[-1].add(key)


def render(data: dict[str, Any]) -> str:
    """Write `data` as the text of a new file."""
    return _dump(data, "\n", "  ") + "\n"


def rewrite(text: str, data: dict[str, Any]) -> str:
    """`text`, changed as little as it takes to hold `data`."""
    if not text.strip():
        return render(data)
    indented = re.search(r"\n([ \t]+)\S", text)
    start, end = _skip(text, 0), len(text.rstrip())
    root = _Member(None, json.loads(text), "\n", start, start, end)
    return text[:start] + _patch(text, root, data, indented[1] if indented else "  ") + text[end:]


def _patch(text: str, old: _Member, new: Any, step: str) -> str:
    """Return the text for the value `new`, reusing that of `old` wherever the two agree."""
    if old.value == new:
        return text[old.value_start : old.end]
    if not (old.value and new and isinstance(new, dict | list) and type(old.value) is type(new)):
        return _dump(new, old.gap, step)
    members = _members(text, old.value_start)
    gap = members[-1].gap
    pieces = []
    if isinstance(new, dict):
        by_key = {member.key: member for member in members}
        for key, value in new.items():
            if kept := by_key.get(key):
                pieces.append(
                    kept.gap + text[kept.start : kept.value_start] + _patch(text, kept, value, step)
                )
            else:
                pieces.append(f"{gap}{json.dumps(key)}: {_dump(value, gap, step)}")
    else:
        for value in new:
            kept = next((member for member in members if member.value == value), None)
            pieces.append(kept.gap + text[kept.start : kept.end] if kept else gap + _dump(value, gap, step))
    return text[old.value_start] + ",".join(pieces) + text[members[-1].end : old.end]


def _members(text: str, at: int) -> list[_Member]:
    """The members of the object or array that opens at `at`, which is valid and not empty."""
    keyed = text[at] == "{"
    members = []
    while text[at] not in "}]":
        key, start = None, _skip(text, at + 1)
        value_start = start
        if keyed:
            key, key_end = _DECODER.raw_decode(text, start)
            value_start = _skip(text, _skip(text, key_end) + 1)
        value, end = _DECODER.raw_decode(text, value_start)
        members.append(_Member(key, value, text[at + 1 : start], start, value_start, end))
        at = _skip(text, end)
    return members


def _dump(value: Any, gap: str, step: str) -> str:
    """A new value: indented where its neighbours start their own lines, else on one line."""
    if "\n" not in gap:
        return json.dumps(value, ensure_ascii=False)
    return json.dumps(value, ensure_ascii=False, indent=step).replace("\n", gap[gap.rindex("\n") :])


def _skip(text: str, at: int) -> int:
    blank = _BLANK.match(text, at)
    return blank.end() if blank else at


def _line(text: str, at: int) -> int:
    return text.count("\n", 0, at) + 1
