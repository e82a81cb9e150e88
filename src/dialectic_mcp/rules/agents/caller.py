"""Who an edge says is calling."""

from dataclasses import dataclass
from typing import Literal

from dialectic_mcp.rules.agents.names import under_token
from dialectic_mcp.rules.immutable import immutable


@dataclass(eq=False)
class Bearer:
    """The token of one request, by its hash, and the name of the root that it proved."""

    name: str
    token_hash: str
    # Set by a call that waited, and then found the token revoked.
    revoked: bool = False


@immutable
class Caller:
    """What an edge knows for certain. `name` is a root's."""

    name: str
    proof: Literal["bearer", "configured", "host"]
    client: str | None = None
    cwd: str | None = None
    agent_token: str | None = None
    # The host's id of this call, under which the hook has noted who makes it.
    call_id: str | None = None
    # Only the client's name is known, so several chats may share this root.
    shared: bool = False
    # Set by the hook: that it speaks, and for which subagent of the root.
    hook: bool = False
    subagent: str | None = None
    # Under a bearer token: the host's conversation, by `names.conversation_name`.
    conversation: str | None = None
    bearer: Bearer | None = None
    # The call is on its way to another server, through `dialectic wrap`; and its host may run a hook as well.
    relayed: bool = False
    hook_may_see: bool = False

    @property
    def lineage(self) -> list[str]:
        """The names of the caller's root, and then of its conversation and its subagent, as far as it has them."""
        names = [self.name]
        if self.conversation:
            names.append(under_token(self.name, self.conversation))
        if self.subagent:
            names.append(f"{names[-1]}/{self.subagent}")
        return names
