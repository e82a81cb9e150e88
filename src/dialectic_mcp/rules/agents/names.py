"""What may be an agent's name."""

import unicodedata

from dialectic_mcp.rules.clipping import printable
from dialectic_mcp.rules.errors import Refusal

LONGEST = 100


def root_name(text: str) -> str:
    """Normalise and check a name that somebody chose, for a root or as the last part of a delegate's."""
    name = " ".join(unicodedata.normalize("NFC", text).split())
    if len(name) > LONGEST:
        raise Refusal("too_large", f"a name has at most {LONGEST} characters. Choose a shorter name.")
    if not name or "/" in name or not name.isprintable():
        raise Refusal("invalid_argument", "a name is printable text with no '/'. Choose another name.")
    return name


def host_name(text: str) -> str:
    """Make a valid name of what a host says of itself, which nobody could be asked to correct."""
    text = printable(text, "-")
    return root_name(text.replace("/", "-").strip()[:LONGEST] or "client")


def conversation_name(host: str, conversation: str) -> str:
    """Name the agent of a host's conversation. The hook and the server must agree on this."""
    return host_name(f"{host}-{conversation}")


def under_token(root: str, conversation: str) -> str:
    """Name a conversation that a remote hook observes.

    A delegate's name has one slash, so no agent can register this name or be taken for a conversation.
    """
    return f"{root}/chat/{conversation}"


def conversation_in(name: str) -> str | None:
    """Return the name of the conversation under a token that this agent is, or is a subagent of."""
    parts = name.split("/")
    return "/".join(parts[:3]) if len(parts) > 2 else None


def head_of(name: str) -> str:
    """Return the name of the agent that this one works for: its conversation under a token, or else its root."""
    return conversation_in(name) or name.partition("/")[0]
