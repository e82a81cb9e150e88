"""A stdio server whose settings do not load. It starts all the same, and every reply says what is wrong.

A host shows nobody why a server has exited, and Codex does not start without a required one.
"""

from typing import NoReturn

from mcp.server.stdio import stdio_server

from dialectic_mcp.machine.location import locate
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.server.app import build_server
from dialectic_mcp.server.opening import Opening
from dialectic_mcp.server.runtime import Runtime
from dialectic_mcp.settings import Settings

_REMEDY = "This server does nothing until the user has mended that and started a new session. Tell them."


class _Refusing(Runtime):
    """Opens no database, so that nothing is decided by settings that the user did not choose."""

    def __init__(self, fault: Refusal) -> None:
        super().__init__(Settings(db=locate("unused.db")))
        self._fault = fault

    def service(self) -> NoReturn:
        raise Refusal(self._fault.code, self._fault.message)


async def serve(refusal: Refusal) -> None:
    """Serve MCP on stdin and stdout until the client leaves."""
    fault = Refusal("bad_config", f"{refusal.message} {_REMEDY}")
    server = build_server(_Refusing(fault), lambda _: Caller("client", "host"), fault=fault)
    options = server.create_initialization_options()
    # Listing them fails too, and Gemini CLI then drops the server with all its tools.
    options.capabilities.resources = None
    async with stdio_server() as (incoming, outgoing):
        await server.run(Opening(server, incoming, outgoing, lambda _: None), outgoing, options)
