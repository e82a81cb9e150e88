"""A call to this product's own server, and how the server learns who makes it.

Before the call, the hook notes its agent under a tag. The server gets the same tag from the call's
`_meta` where the host sends enough, and otherwise from an argument that the hook adds.
"""

from typing import Any

from dialectic_mcp.hosts.payloads import json_object, text_at
from dialectic_mcp.rules.digests import digest
from dialectic_mcp.rules.observation.calls import HostCall

SERVER = "dialectic"
# It is in no tool's schema, since no model is to write it.
TAG_ARGUMENT = "hook_tag"
# A test keeps these equal to the server's, which take too long to load here.
TOOLS = frozenset(
    "identity check_in get_metrics check_conditions request_dialectic_review submit_thesis submit_antithesis "
    "submit_synthesis end_review get_session list_sessions attest record_finding search_findings".split()
)


def is_own(tool: str, prefix: str) -> bool:
    """Say whether a tool is this server's, in a host that puts `prefix` before their names."""
    return tool.startswith(prefix) and tool.removeprefix(prefix) in TOOLS


def tag(host: str, conversation: str, subagent: str = "") -> str:
    """Name all the calls that one agent makes to the server."""
    return digest(f"{host}\0{conversation}\0{subagent}\0")


def own_call(tool: str, given: object, host: str, conversation: str, subagent: str = "") -> HostCall:
    """Describe a call to this server, which a held agent may make too."""
    return HostCall(
        tag(host, conversation, subagent), tool, "server", harmless=True, asks_about=asked_about(tool, given)
    )


def asked_about(tool: str, given: object) -> str:
    """Return the action of which a call to this server asks for a review, if it does."""
    if not tool.endswith("request_dialectic_review"):
        return ""
    return text_at(json_object(given) if isinstance(given, str) else given, "action")


def tagged(calls: tuple[HostCall, ...], given: object) -> dict[str, Any] | None:
    """Return the whole input with the tag added, if the call is to this server."""
    if len(calls) != 1 or calls[0].purpose != "server":
        return None
    arguments = json_object(given) if isinstance(given, str) else given or {}
    return {**arguments, TAG_ARGUMENT: calls[0].id} if isinstance(arguments, dict) else None
