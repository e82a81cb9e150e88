"""Reading arguments as models really send them, and refusing the rest by name."""

import json
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from functools import cache
from itertools import islice
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.masking import mask, secrets_in
from dialectic_mcp.rules.own_tokens import without_tokens
from dialectic_mcp.rules.review.limits import LONGEST_PAYLOAD, LONGEST_TEXT, MOST_ANSWERED
from dialectic_mcp.server import markup
from dialectic_mcp.server.schemas import input_schema

# What an agent writes in these is stored, and may quote a command or an error.
_PROSE = frozenset(
    {"summary", "reasoning", "root_cause", "issue_description", "concerns", "note", "details", "text"}
)
_METRICS = {
    **{name.lower(): name for name in ("E", "I", "S", "V", "risk")},
    **{"energy": "E", "integrity": "I", "entropy": "S", "valence": "V", "risk_score": "risk"},
}


class ToolArguments(BaseModel):
    """The base of every tool's arguments, which mends harmless slips before it validates."""

    model_config = ConfigDict(defer_build=True, allow_inf_nan=False, extra="forbid")

    @classmethod
    @cache
    def described(cls) -> dict[str, Any]:
        """Return the input schema that clients are shown."""
        return input_schema(cls)

    @classmethod
    def read(cls, sent: Mapping[str, Any]) -> Self:
        """Mend and validate what a client sent, or refuse it with the names of up to three faults."""
        known = cls.described()["properties"]
        for name in sent:
            if name not in known:
                raise Refusal("invalid_argument", f"unknown argument {name[:80]!r}. {_nearest(name, known)}")
        _require_none_swallowed(sent, known)
        required = cls.described().get("required", ())
        mended = {name: _mend(name, value, known[name], name in required) for name, value in sent.items()}
        mended |= _without_secrets_of_action(mended)
        try:
            return cls.model_validate({name: value for name, value in mended.items() if value is not None})
        except ValidationError as error:
            faults = error.errors(include_input=False)[:3]
            too_large = any(each["type"].endswith("too_long") for each in faults)
            code = "too_large" if too_large else "invalid_argument"
            raise Refusal(code, " ".join(map(_explain, faults))) from None


def _require_none_swallowed(sent: Mapping[str, Any], known: Collection[str]) -> None:
    """Refuse a call in which an argument arrived only as markup in the text of another."""
    for carrier, value in sent.items():
        for text in _as_list(value)[: MOST_ANSWERED + 1]:
            # A longer text is refused anyway.
            if not isinstance(text, str) or len(text.strip()) > LONGEST_PAYLOAD:
                continue
            inside = markup.swallowed(text.strip(), carrier, known)
            if lost := ", ".join(name[:80] for name in inside if sent.get(name) in (None, "")):
                raise Refusal(
                    "invalid_argument",
                    f"{lost} arrived as markup inside {carrier}, so nothing was recorded. "
                    "Call again with each as an argument of its own. To quote markup, put it in backticks.",
                )


def _nearest(name: str, known: Collection[str]) -> str:
    """Suggest the known argument that an unknown name may mean, and list them all."""
    word = name[:80].lower()
    close = [each for each in known if len(word) > 2 and word in each.lower().split("_")]
    close = close or get_close_matches(word, known, n=1, cutoff=0.4)
    listed = f"The names are: {', '.join(known)}."
    return f"Did you mean {close[0]}? {listed}" if close else listed


def _mend(name: str, value: Any, schema: Mapping[str, Any], required: bool = True) -> Any:
    """Return the clean form of a value; None stands for one that was left out."""
    kind = schema["type"]
    if isinstance(value, str) and not required and value.strip() in ("", "null"):
        return None
    if value is None:
        return None
    if kind in ("array", "object"):
        value = _unpacked(value)
    if kind == "array":
        items = (_mend(name, each, schema["items"]) for each in _as_list(value))
        # One item too many is enough for the refusal.
        return list(islice((each for each in items if each is not None and each != ""), MOST_ANSWERED + 1))
    if kind == "object" and "properties" in schema:
        return _fields(name, value, schema["properties"]) if isinstance(value, dict) else value
    if kind == "object":
        return _metrics(name, value) if isinstance(value, dict) else value
    if kind in ("number", "integer") and isinstance(value, bool):
        raise Refusal("invalid_argument", f"{name} is a number, not true or false. Send a number.")
    if kind == "string" and not isinstance(value, str):
        return _as_text(name, value)
    if isinstance(value, str):
        value = _without_secrets(name, value)
        return value.strip().lower() if "enum" in schema or kind == "boolean" else value.strip()
    return value


def _without_secrets(name: str, text: str) -> str:
    """Mask what would be stored. An action is masked later, once it has been hashed."""
    if name == "agent_token":
        return text
    text = without_tokens(text)
    return mask(text) if name in _PROSE and len(text) <= LONGEST_TEXT else text


def _without_secrets_of_action(arguments: Mapping[str, Any]) -> dict[str, str]:
    """Mask the action's secrets where the call's other texts repeat them with no label."""
    if not arguments.get("action"):
        return {}
    texts = {
        name: each for name, each in arguments.items() if isinstance(each, str) and len(each) <= LONGEST_TEXT
    }
    secrets = secrets_in(texts.get("action", ""))
    return {name: mask(text, secrets) for name, text in texts.items() if secrets and name in _PROSE}


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _unpacked(value: Any) -> Any:
    """Parse a list or object that was sent as JSON text. Anything else stays as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return json.loads(value)
        except (ValueError, RecursionError):
            return value
    return value


def _as_text(name: str, value: Any) -> Any:
    """Turn a value that is not a string into text.

    A number is its digits. What a step ran or got back may be any JSON; other texts may not.
    """
    if isinstance(value, list | dict) and name not in ("action", "result"):
        return value
    try:
        return without_tokens(json.dumps(value, sort_keys=True, ensure_ascii=False, allow_nan=False))
    except ValueError:
        raise Refusal(
            "invalid_argument", f"{name} holds NaN or infinity. Send text or a finite number."
        ) from None


def _fields(name: str, sent: Mapping[str, Any], known: Mapping[str, Any]) -> dict[str, Any]:
    """Mend the fields of one entry of a list. A line is the server's to find, so one that is sent is dropped."""
    for field in sent.keys() - known.keys() - {"line"}:
        raise Refusal("invalid_argument", f"{name} has no field {field[:80]!r}. {_nearest(field, known)}")
    mended = {field: _mend(field, sent[field], known[field]) for field in known.keys() & sent.keys()}
    return {field: value for field, value in mended.items() if value is not None}


def _metrics(name: str, sent: Mapping[str, Any]) -> dict[str, Any]:
    found = {}
    for key, value in sent.items():
        metric = _METRICS.get(key.strip().lower())
        if metric is None:
            raise Refusal("invalid_argument", f"{name} has no metric {key[:80]!r}. Use E, I, S, V or risk.")
        if value is not None:
            found[metric] = _mend(f"{name}.{metric}", value, {"type": "number"})
    return dict(sorted(found.items()))


def _explain(fault: ErrorDetails) -> str:
    name = ".".join(str(part + 1) if isinstance(part, int) else part for part in fault["loc"])
    if fault["type"] == "missing":
        return f"{name} is required. Add it."
    if fault["type"] == "model_type":
        return f"{name} is not an object. Send one with the fields that the schema names."
    if fault["type"].endswith("too_long"):
        unit = "characters" if fault["type"].startswith("string") else "items"
        return f"{name} has more than {fault['ctx']['max_length']:,} {unit}. Send less."
    return f"{name}: {fault['msg'].removeprefix('Value error, ')}."
