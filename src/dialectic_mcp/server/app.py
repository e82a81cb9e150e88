"""The MCP server, for any transport."""

import sys
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from importlib import import_module
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from pydantic_core import to_json

from dialectic_mcp import __version__
from dialectic_mcp.hosts.own_tools import TAG_ARGUMENT
from dialectic_mcp.machine.logs import logger
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.agents.names import host_name
from dialectic_mcp.rules.errors import NeedsChanges, Refusal
from dialectic_mcp.server import arguments, prompts, resources, tools
from dialectic_mcp.server.runtime import Runtime
from dialectic_mcp.server.waiting import Waiters, while_connected
from dialectic_mcp.service.replies import Reply

Context = ServerRequestContext[Any, Any]
# Each transport has its own proof of who is calling.
Identify = Callable[[Context], Caller]


def build_server(
    runtime: Runtime,
    identify: Identify,
    waiters: Waiters | None = None,
    *,
    observed: bool = False,
    fault: Refusal | None = None,
) -> Server[Any]:
    """Build the MCP server with its tools, prompts and resources.

    A transport that brings its own `waiters` can release them when it stops. With a `fault`, that
    is the reply to every tool.
    """
    waiters = waiters or Waiters()

    async def list_tools(_: Context, __: types.PaginatedRequestParams | None) -> types.ListToolsResult:
        if runtime.tools_listed:
            runtime.tools_listed.set()
        return types.ListToolsResult(tools=tools.listed())

    async def call_tool(context: Context, params: types.CallToolRequestParams) -> types.CallToolResult:
        tool = tools.TOOLS.get(params.name)
        if tool is None:
            raise MCPError(types.INVALID_PARAMS, f"Unknown tool. The tools are: {', '.join(tools.TOOLS)}.")
        try:
            if fault:
                return _error(str(fault))
            given = dict(params.arguments or {})
            tag = given.pop(TAG_ARGUMENT, None)
            attached = given.pop(arguments.ATTACHED_CHANGES, None)
            sent = tool.takes.read(given)
            if isinstance(sent, arguments.Freezing) and isinstance(attached, dict):
                sent.frozen_changes = attached
            caller = identify(context)
            if sent.agent_token:
                caller = replace(caller, agent_token=sent.agent_token)
            if isinstance(tag, str) and not caller.call_id:
                caller = replace(caller, call_id=host_name(tag))
            reply = await _run(runtime, waiters, tool, caller, sent, context.request)
        except NeedsChanges as needed:
            result = _error(str(needed))
            result.meta = {arguments.NEEDS_CHANGES: {"folder": needed.folder, "revision": needed.revision}}
            return result
        except Refusal as refusal:
            return _error(str(refusal))
        except Exception:
            logger().exception("tool_failed", tool=tool.name)
            return _error(
                "internal_error: the server failed, and approved nothing. Try again, or tell the user."
            )
        fields = reply.model_dump(exclude_none=True)
        # Clients of the oldest revision see only the text.
        return types.CallToolResult(
            content=[types.TextContent(text=to_json(fields).decode())], structured_content=fields
        )

    server = Server(
        "dialectic",
        version=__version__,
        instructions=str(fault) if fault else tools.instructions(observed=observed),
        lifespan=lambda _: runtime.running(),
        # The SDK would search it at each call for arguments that are repeated in headers. No tool has one.
        get_tool_input_schema=lambda _: None,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        **prompts.handlers(),
        **resources.handlers(runtime, identify),
    )
    if "opentelemetry.sdk" not in sys.modules:
        # The SDK's only middleware makes spans, which nobody would collect.
        server.middleware.clear()
    return server


def client_name(context: Context) -> str | None:
    """Return the name that the client gave itself, made fit to name an agent, or None."""
    params = context.session.client_params
    return host_name(params.client_info.name) if params else None


async def _run(
    runtime: Runtime,
    waiters: Waiters,
    tool: tools.Tool,
    caller: Caller,
    sent: arguments.CommonArguments,
    request: Any,
) -> Reply:
    """Run a tool: `get_session` may wait, and any other calls the function of its name in `handlers`."""
    if isinstance(sent, arguments.GetSession):
        with while_connected(request if sent.wait_seconds else None):
            return await waiters.wait_for_turn(runtime, caller, sent)
        raise Refusal("busy", "the connection closed during the wait. Call again.")
    return await runtime.call(lambda service: _handler(tool.name)(service, caller, sent))


@cache
def _handler(name: str) -> Callable[..., Reply]:
    """Load a tool's handler. The first one loads the store, so this runs off the event loop."""
    handler: Callable[..., Reply] = getattr(import_module("dialectic_mcp.server.handlers"), name)
    return handler


def _error(text: str) -> types.CallToolResult:
    """Build a tool's error result, as text only: some clients throw on one with structured content."""
    return types.CallToolResult(content=[types.TextContent(text=text)], is_error=True)
