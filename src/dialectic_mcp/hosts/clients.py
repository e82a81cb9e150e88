"""Who an MCP client is. This product's own server and the relay before another server must agree on that."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from dialectic_mcp.hosts import HOSTS
from dialectic_mcp.hosts.host import Host, Variables
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.agents.names import conversation_name, host_name


def host_named(client: str | None) -> Host | None:
    """Find the host with hooks that gives itself this name."""
    return next((host for host in HOSTS.values() if host.client == client), None)


def host_of(client: str | None, variables: Variables) -> Host | None:
    """Find the host by the client's name, or else by the variables, which a nested host inherits."""
    starting = (host for host in HOSTS.values() if host.conversation_of_server(variables))
    return host_named(client) or next(starting, None)


def identify(
    configured: str | None, client: str | None, meta: Mapping[str, Any], variables: Variables, cwd: str | None
) -> Caller:
    """Name a call's maker by the configured name, else the host's id of the conversation, else the client's name."""
    call_id = next(filter(None, (host.call_id(meta) for host in HOSTS.values())), None)
    known = partial(Caller, client=client, cwd=cwd, call_id=host_name(call_id) if call_id else None)
    if configured:
        return known(configured, "configured")
    # An id in the call is fresher than one in the environment, which a nested host inherits.
    for each in HOSTS.values():
        if conversation := each.conversation_of_call(meta):
            return known(conversation_name(each.name, conversation), "host")
    if (host := host_of(client, variables)) and (conversation := host.conversation_of_server(variables)):
        return known(conversation_name(host.name, conversation), "host")
    return known(client or "client", "host", shared=True)
