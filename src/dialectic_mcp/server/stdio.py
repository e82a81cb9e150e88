"""Serving one client over stdin and stdout."""

import os
from functools import partial
from pathlib import Path

from mcp.server.stdio import stdio_server

from dialectic_mcp.hook.listener import ShowPage, listening
from dialectic_mcp.hosts import clients
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.masking import mask_path
from dialectic_mcp.server import tools
from dialectic_mcp.server.app import Context, build_server, client_name
from dialectic_mcp.server.opening import Opening
from dialectic_mcp.server.runtime import Runtime
from dialectic_mcp.settings import Settings


async def serve(settings: Settings, show: ShowPage) -> None:
    """Serve MCP on stdin and stdout until the client leaves, and answer hooks and relays meanwhile."""
    server = build_server(Runtime(settings), partial(identify, settings.agent, mask_path(str(Path.cwd()))))
    options = server.create_initialization_options()

    def greet(client: str) -> None:
        server.instructions = options.instructions = tools.instructions(observed=_is_observed(client))

    with listening(settings.db, show):
        async with stdio_server() as (incoming, outgoing):
            await server.run(Opening(server, incoming, outgoing, greet), outgoing, options)


def _is_observed(client: str) -> bool:
    """Say whether the host that started this server has our hook installed, for the user or in this project."""
    if host := clients.host_of(client, os.environ):
        from dialectic_mcp.install.plans import hook_runs_here

        return hook_runs_here(host.name)
    return False


def identify(configured: str | None, cwd: str, context: Context) -> Caller:
    """Name the maker of a call."""
    return clients.identify(configured, client_name(context), context.meta or {}, os.environ, cwd)
