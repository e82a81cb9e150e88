"""What a remote server last said to this token: its policy, and what binds each conversation."""

from contextlib import suppress
from dataclasses import field

from pydantic import TypeAdapter

from dialectic_mcp.hook.options import Remote
from dialectic_mcp.hook.remote import credentials
from dialectic_mcp.hook.remote.wire import HookReply
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.agents.restraints import Restraints
from dialectic_mcp.rules.decision import Policy
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.store.last_seen import LastSeen

# The keys of the server's own copy, and of the token's agent, whose name the hook does not know.
_SERVER, _TOKENS_AGENT = "/server", "/root"


@immutable
class _State:
    policy: Policy = field(default_factory=Policy)
    refuses_token: bool = False


_STATE = TypeAdapter(_State)


class KnownServer:
    """A server as it was last seen. Until it has said otherwise, its policy is the default."""

    def __init__(self, remote: Remote) -> None:
        url = token = ""
        with suppress(Refusal):
            url = credentials.address(remote).geturl()
            token = credentials.token_for(remote)
        self._last_seen = LastSeen(remote.last_seen_folder, f"{url} {token}")
        state = self._last_seen.read(_SERVER, _STATE) or _State()
        self.policy, self.refuses_token = state.policy, state.refuses_token

    def restraints(self, caller: Caller | None) -> list[Restraints]:
        """List those of the token's agent, and of the caller's conversation and subagent."""
        return list(map(self._last_seen.restraints, _names(caller)))

    def note_reply(self, caller: Caller, reply: HookReply) -> None:
        """Remember the policy and the restraints that a reply tells of."""
        self._last_seen.write(_SERVER, _STATE.dump_json(_State(reply.policy)))
        for name, restraints in zip(_names(caller), reply.restraints, strict=False):
            self._last_seen.keep(name, restraints)

    def note_refused_token(self) -> None:
        """Remember that, until the server next accepts the token."""
        self._last_seen.write(_SERVER, _STATE.dump_json(_State(self.policy, refuses_token=True)))


def _names(caller: Caller | None) -> list[str]:
    return [_TOKENS_AGENT, *(caller.lineage if caller else ())]
