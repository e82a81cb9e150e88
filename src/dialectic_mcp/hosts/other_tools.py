"""A call to another server's tool, in the one form that every host's spelling is brought to."""

from dialectic_mcp.hosts.payloads import flatten, text_at, unpacked
from dialectic_mcp.rules.gate.tools.spelling import full_name
from dialectic_mcp.rules.observation.calls import CallEnding, HostCall, Replacement


def served_call(
    key: str, server: str, tool: str, given: object, ending: CallEnding | None = None
) -> HostCall:
    """Describe a call with the id `key`. `given` is its arguments, and `server` is empty if it is not known."""
    # Every command loads the hosts, and few need the gate's rules.
    from dialectic_mcp.rules.gate.tools.effects import effects_of

    given = unpacked(given)
    arguments = given if isinstance(given, dict) else {"input": given} if given else {}
    effects = effects_of(tool, arguments)
    edit = effects.edit
    return HostCall(
        key,
        full_name(server, tool),
        "other",
        effects.line,
        flatten(arguments),
        path=edit.path if edit else text_at(arguments, "path"),
        replacement=edit and Replacement(edit.before, edit.after, whole=edit.before is None),
        ending=ending,
        given=arguments,
        harm=effects.harm,
        reads=effects.reads,
    )
