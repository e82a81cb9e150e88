"""Putting what agents wrote into a prompt, so that it stays data: between marks that it cannot guess."""

import json
import re
import secrets
from typing import Any

from dialectic_mcp.rules.review.diffs import lines_of

# What may be acted on before the model reads it. An endpoint may take <|im_end|>, </s> or [INST] for the end of a
# turn ("S < 0.8" stays as it is). An agent CLI puts a file in place of @path, and a skill in place of $name.
_ACTIVE = re.compile(r"<(?=[^\s\d=.-])|\[(?=/?[A-Z_]+\])|[@$]")
# A CLI that we confine has no skills, and its vendor's service takes no text for the end of a turn.
_ACTIVE_IN_CONFINED = re.compile("@")
_ESCAPE = re.compile(r"\\u([0-9a-f]{4})")


def as_data(value: Any) -> str:
    """Put a value between the marks, as one line of JSON."""
    return _marked(one_line(value))


def as_lines(text: str, *, confined: bool) -> str:
    """Put a text between the marks line by line, since code is hard to read as JSON.

    Behind its margin, no line can pass for a mark or a slash command.
    """
    lines = "\n".join(f"| {_visible(line)}" for line in lines_of(text))
    return _marked(_inactive(lines, _ACTIVE_IN_CONFINED if confined else _ACTIVE))


def one_line(value: Any) -> str:
    """Return JSON with no line break or invisible character, and nothing that an endpoint or a CLI acts on."""
    return _inactive(_visible(json.dumps(value, ensure_ascii=False)), _ACTIVE)


def unescaped(quote: str) -> str:
    """Undo the escapes in a line that a model has copied from its prompt."""
    plain = _ESCAPE.sub(lambda found: chr(int(found[1], 16)), quote)
    return plain.encode(errors="replace").decode()


def _marked(text: str) -> str:
    mark = secrets.token_hex(8)
    return f"BEGIN DATA {mark}\n{text}\nEND DATA {mark}"


def _visible(line: str) -> str:
    if line.isprintable():
        return line
    return "".join(each if each.isprintable() or each == "\t" else json.dumps(each)[1:-1] for each in line)


def _inactive(text: str, active: re.Pattern[str]) -> str:
    return active.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
