"""What conditions are checked against."""

from dialectic_mcp.rules.eisv.state import State, Thresholds
from dialectic_mcp.rules.immutable import immutable


@immutable
class Live:
    """The author as it would start on its terms. `watched` says that a hook supplies its check-ins."""

    state: State
    thresholds: Thresholds
    watched: bool = False
    # The command whose failure paused it, where that is stored and the reader may see it.
    failing_command: str | None = None
    # It is one conversation of a host, and not a name that several of them share.
    is_conversation: bool = False
    # A relay sees its client's calls to other servers, and nothing else of its work.
    relayed: bool = False
