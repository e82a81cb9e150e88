"""What a remote hook and its server say to each other: JSON, posted to the URL of MCP under its own media type."""

import re
from dataclasses import fields, is_dataclass, replace
from typing import Annotated, Any, TypeVar

from pydantic import Field, TypeAdapter, ValidationError

from dialectic_mcp.rules.agents.restraints import Restraints
from dialectic_mcp.rules.decision import Policy, Standing
from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.gate.loss import MOST_LISTED
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.excerpts import LONGEST_HELD
from dialectic_mcp.rules.observation.model import Answer, Observation

T = TypeVar("T")

MEDIA_TYPE = "application/vnd.dialectic.hook+json"
# On an MCP request: the conversation that makes it, where the host's own call does not say.
CONVERSATION_HEADER = "Dialectic-Conversation"
# Raise it only when an older side would misread a message. Each side ignores fields that it does not know.
VERSION = 2
LARGEST = 1 << 20

MOST_ITEMS = 200
# A loss is never cut: it has one more entry for all beyond those listed, and one for what is unknown.
_MOST_OF = dict.fromkeys(("marks", "lost"), MOST_LISTED + 2)
_LARGEST_NUMBER = 2**31 - 1
# Characters, by the name of a field. Any other text is a hash or a short name.
_LONGEST = {
    **dict.fromkeys(
        ("command", "bare_command", "quotable", "rule", "error", "headline", "why", "safe_way"), 2100
    ),
    **dict.fromkeys(("request", "tool", "path", "failing", "lost", "project"), 600),
    "whole_command": 2 * LONGEST_HELD,
    "folder": 4200,
    "summary": 600,
}
_SHORT = 100
# Under these fields every text is a hash, whatever its own field is called.
_HASHES = ("facts", "files")
# Cut short, these would pass for reviewed. The size of a report bounds them.
_NEVER_CUT = ("outgoing", "plan")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


@immutable
class HookReport:
    """One observation, and whose it is under the token that comes with it."""

    version: int
    host: str
    conversation: str
    observation: Annotated[Observation, Field(discriminator="type")]
    subagent: str | None = None
    folder: str | None = None
    # The `key_of` the standing by which it was read.
    policy: str = ""
    # How long the hook still waits for the reply.
    seconds: Annotated[float, Field(ge=0, le=60)] = 1.0


@immutable
class HookReply:
    """The server's answer, and the standing that the hook is to remember.

    With no answer, either the server `cannot_write`, and the hook decides by that standing, or the call was read
    by another policy, and is to be read and sent again.
    """

    version: int
    answer: Answer | None
    policy: Policy
    # Those of the token's agent, the conversation and any subagent.
    restraints: tuple[Restraints, ...]
    cannot_write: bool = False


@immutable
class _Versioned:
    version: int


_REPORT, _REPLY, _VERSIONED = TypeAdapter(HookReport), TypeAdapter(HookReply), TypeAdapter(_Versioned)


def key_of(standing: Standing) -> str:
    """Hash the part of a standing that a hook reads a call by."""
    policy = standing.policy
    forbidden = [(each.reading.quantity, each.reading.subject) for each in standing.prohibitions]
    return digest(ascii((policy.high_stakes, policy.builtin, policy.allow, policy.before, forbidden)))


def write(message: HookReport | HookReply) -> bytes:
    """Write a message. A report is first cut to what a server keeps of it."""
    if isinstance(message, HookReport):
        return _REPORT.dump_json(_bounded(message))
    return _REPLY.dump_json(message)


def read_report(body: bytes) -> HookReport:
    """Read a report, and cut each text, list and number to its limit. Refuses one that is not valid."""
    report: HookReport = _bounded(_read(_REPORT, body))
    return report


def read_reply(body: bytes) -> HookReply:
    """Read a reply. Refuses one that is not valid."""
    return _read(_REPLY, body)


def _read(adapter: TypeAdapter[T], body: bytes) -> T:
    try:
        if (version := _VERSIONED.validate_json(body, strict=True).version) != VERSION:
            raise Refusal(
                "invalid_argument",
                f"a message of version {version} came to a side that speaks version {VERSION}. "
                "Upgrade the older of the hook and the server.",
            )
        return adapter.validate_json(body, strict=True)
    except ValidationError as error:
        # The library's own words may quote the value.
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))[:_SHORT] or "the body"
        raise Refusal(
            "invalid_argument", f"that is no message of the hook's: {where} ({first['type']})."
        ) from None


def _bounded(value: Any, name: str = "") -> Any:
    if name in _NEVER_CUT:
        return _UNSTORABLE.sub("?", value) if isinstance(value, str) else value
    if isinstance(value, str):
        return _UNSTORABLE.sub("?", value[: _LONGEST.get(name, _SHORT)])
    if isinstance(value, tuple):
        return tuple(_bounded(each, name) for each in value[: _MOST_OF.get(name, MOST_ITEMS)])
    if type(value) is int:
        return max(-_LARGEST_NUMBER, min(value, _LARGEST_NUMBER))
    if is_dataclass(value) and not isinstance(value, type):
        parts = {
            each.name: _bounded(getattr(value, each.name), name if name in _HASHES else each.name)
            for each in fields(value)
        }
        return replace(value, **parts)
    return value
