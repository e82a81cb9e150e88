"""What a hook saw, and the answer to it. `observe` is the one way in, for any host."""

from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.observation.model import (
    Answer,
    Done,
    Intent,
    Observation,
    Refused,
    Request,
    Start,
    Told,
    TurnEnd,
)
from dialectic_mcp.service.agents import gating
from dialectic_mcp.service.core import Service


def observe(service: Service, caller: Caller, seen: Observation, until: float) -> Answer:
    """Record what a hook saw, and answer it. After `until` the hook has given up, so no approval is used."""
    if caller.hook_may_see:
        from dialectic_mcp.service.agents import relaying

        if service.read(relaying.is_seen_by_hook, caller):
            return Answer()
    if isinstance(seen, Intent):
        # A remote hook keeps its own copy.
        last_seen = None if caller.bearer else service.last_seen
        return service.read(gating.before_call, caller, seen, until, last_seen)

    # A call waits for its hook, which with no server has no time to load these.
    from dialectic_mcp.service.agents import denying, recording, telling_terms, turn_ends

    match seen:
        case Start():
            return service.read(telling_terms.at_start, caller)
        case Done():
            return service.write(recording.after_call, caller, seen)
        case Refused():
            return service.read(denying.after_refusal, caller, seen)
        case Request():
            return service.write(recording.after_request, caller, seen)
        case TurnEnd():
            return service.write(turn_ends.at_turn_end, caller, seen)
        case Told():
            return service.write(recording.after_notice, caller, seen)
