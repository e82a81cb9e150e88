"""MCP resources: a review's transcript and an agent's state, with completion of their ids."""

from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import anyio
import anyio.to_thread
from mcp import MCPError, types

from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.server.runtime import Runtime
from dialectic_mcp.service.replies import Reply

if TYPE_CHECKING:
    from dialectic_mcp.service.core import Service

JSON = "application/json"
SESSIONS, AGENTS = "dialectic://sessions/", "dialectic://agents/"
TEMPLATES = (
    ("session", SESSIONS + "{session_id}", "A review, with its transcript and the server's evidence."),
    ("agent", AGENTS + "{name}", "An agent's status, metrics and terms in force."),
)
MOST_COMPLETIONS = 50
# A host waits for the list of resources as it starts.
LISTING_SECONDS = 5.0


def handlers(runtime: Runtime, identify: Callable[[Any], Caller]) -> dict[str, Any]:
    """Return the resource and completion callbacks, as keyword arguments for the SDK's `Server`."""

    async def call(job: "Callable[[Service], Any]", uri: str | None = None) -> Any:
        try:
            return await runtime.call(job)
        except Refusal as refusal:
            code = types.INTERNAL_ERROR if refusal.code in ("storage", "busy") else types.INVALID_PARAMS
            raise MCPError(code, str(refusal), {"uri": uri} if uri else None) from None

    async def list_resources(_: object, __: object) -> types.ListResourcesResult:
        """List the open reviews, or none if they cannot be read soon. After an error a host may drop the tools."""
        found = []
        with anyio.move_on_after(LISTING_SECONDS), suppress(Refusal):
            found = await anyio.to_thread.run_sync(
                lambda: _open_reviews(runtime.service()), abandon_on_cancel=True
            )
        return types.ListResourcesResult(resources=found)

    async def list_templates(_: object, __: object) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(
            resource_templates=[
                types.ResourceTemplate(name=name, uri_template=uri, description=about, mime_type=JSON)
                for name, uri, about in TEMPLATES
            ]
        )

    async def read(context: object, params: types.ReadResourceRequestParams) -> types.ReadResourceResult:
        caller = identify(context)
        reply = await call(lambda service: _read(service, caller, params.uri), params.uri)
        text = reply.model_dump_json(exclude_none=True)
        return types.ReadResourceResult(
            contents=[types.TextResourceContents(uri=params.uri, mime_type=JSON, text=text)]
        )

    async def complete(_: object, params: types.CompleteRequestParams) -> types.CompleteResult:
        found = await call(lambda service: _complete(service, params.argument.name, params.argument.value))
        return types.CompleteResult(
            completion=types.Completion(
                values=found[:MOST_COMPLETIONS], has_more=len(found) > MOST_COMPLETIONS
            )
        )

    return {
        "on_list_resources": list_resources,
        "on_list_resource_templates": list_templates,
        "on_read_resource": read,
        "on_completion": complete,
    }


def _open_reviews(service: "Service") -> list[types.Resource]:
    from dialectic_mcp.service import completion

    return [
        types.Resource(
            uri=SESSIONS + key, name=f"review {key}", description=f"Open, in phase {phase}.", mime_type=JSON
        )
        for key, phase in service.read(completion.open_reviews, MOST_COMPLETIONS)
    ]


def _read(service: "Service", caller: Caller, uri: str) -> Reply:
    from dialectic_mcp.service.agents import introspection
    from dialectic_mcp.service.reviews import sessions

    if uri.startswith(SESSIONS) and (key := unquote(uri.removeprefix(SESSIONS))):
        return sessions.glance(service, caller, key).reply
    if uri.startswith(AGENTS) and (name := unquote(uri.removeprefix(AGENTS))):
        return service.read(introspection.get_metrics, caller, name)
    raise Refusal("not_found", f"no such resource. Use {' or '.join(uri for _, uri, _ in TEMPLATES)}.")


def _complete(service: "Service", argument: str, start: str) -> list[str]:
    from dialectic_mcp.service import completion

    if argument == "session_id":
        return service.read(completion.review_ids, start, MOST_COMPLETIONS + 1, internal=False)
    return service.read(completion.agent_names, start, MOST_COMPLETIONS + 1) if argument == "name" else []
