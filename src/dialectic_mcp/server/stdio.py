"""Serving one client over stdin and stdout."""

import os
from functools import partial
from pathlib import Path

from mcp.server.stdio import stdio_server

from dialectic_mcp.hook.listener import listening
from dialectic_mcp.hosts import HOSTS
from dialectic_mcp.hosts.host import Host
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.agents.names import conversation_name, host_name
from dialectic_mcp.rules.masking import mask_path
from dialectic_mcp.server import tools
from dialectic_mcp.server.app import Context, build_server, client_name
from dialectic_mcp.server.opening import Opening
from dialectic_mcp.server.runtime import Runtime
from dialectic_mcp.settings import Settings


async def serve(settings: Settings) -> None:
    """Serve MCP on stdin and stdout until the client leaves, and answer hooks meanwhile."""
    server = build_server(Runtime(settings), partial(identify, settings.agent, mask_path(str(Path.cwd()))))
    options = server.create_initialization_options()

    def greet(client: str) -> None:
        server.instructions = options.instructions = tools.instructions(observed=_is_observed(client))

    with listening(settings.db):
        async with stdio_server() as (incoming, outgoing):
            await server.run(Opening(server, incoming, outgoing, greet), outgoing, options)


def _host_of(client: str | None) -> Host | None:
    """Find the host by the client's name, or else by the variables, which a nested host inherits."""
    named = (host for host in HOSTS.values() if client and host.client == client)
    starting = (host for host in HOSTS.values() if host.conversation_of_server(os.environ))
    return next(named, None) or next(starting, None)


def _is_observed(client: str) -> bool:
    """Say whether the host that started this server has our hook installed, for the user or in this project."""
    if host := _host_of(client):
        from dialectic_mcp.install.plans import hook_runs_here

        return hook_runs_here(host.name)
    return False


def identify(configured: str | None, cwd: str, context: Context) -> Caller:
    """Name the caller by the configured name, else the host's id of the conversation, else the client's name."""
    meta = context.meta or {}
    client = client_name(context)
    call_id = next(filter(None, (host.call_id(meta) for host in HOSTS.values())), None)
    known = partial(Caller, client=client, cwd=cwd, call_id=host_name(call_id) if call_id else None)
    if configured:
        return known(configured, "configured")
    # An id in the call is fresher than one in the environment, which a nested host inherits.
    for each in HOSTS.values():
        if conversation := each.conversation_of_call(meta):
            return known(conversation_name(each.name, conversation), "host")
    if (host := _host_of(client)) and (conversation := host.conversation_of_server(os.environ)):
        return known(conversation_name(host.name, conversation), "host")
    return known(client or "client", "host", shared=True)
