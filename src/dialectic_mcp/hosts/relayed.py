"""The events of `dialectic wrap`, which stands in for the hooks of a host that has none.

An event has the `params` of a `tools/call`, the names of its `server` and `client`, its `id`, the server's
`folder`, and the relay's own `cwd` and `variables`. After the call it also has `failed` and `output`.
"""

import json
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dialectic_mcp.hosts import clients, settings_files
from dialectic_mcp.hosts.claude_desktop import ClaudeDesktop
from dialectic_mcp.hosts.host import Host, HostEvent
from dialectic_mcp.hosts.other_tools import served_call
from dialectic_mcp.hosts.payloads import json_object, object_at, text_at
from dialectic_mcp.rules.agents.names import host_name
from dialectic_mcp.rules.observation.calls import CallEnding, HostCall

if TYPE_CHECKING:
    from dialectic_mcp.rules.observation.model import Answer


class Relayed(Host):
    """Reads the relay's events, and answers them. Nothing is installed under its name."""

    name = "wrap"
    next_step = ""

    def usual_file(self) -> Path:
        raise NotImplementedError

    def parse(self, raw: bytes) -> HostEvent:
        fields = json_object(raw.decode(errors="replace"))
        if fields is None:
            unread = (HostCall("", "", "other"),)
            return HostEvent(self.name, "before", calls=unread, fault="the call cannot be read")
        client = host_name(text_at(fields, "client")) if text_at(fields, "client") else None
        variables = object_at(fields, "variables")
        sender = clients.identify(
            None, client, object_at(object_at(fields, "params"), "_meta"), variables, None
        )
        host = clients.host_named(client)
        # Where the call names its conversation, the service knows better than any file whether a hook runs.
        if host and sender.shared:
            files = host.hook_files(variables, text_at(fields, "cwd"))
            if any(map(settings_files.has_our_hook, files)):
                return HostEvent(self.name, None)
        call = _call(fields)
        return HostEvent(
            self.name,
            "after" if call.ending else "before",
            sender.name,
            folder=text_at(fields, "folder"),
            calls=(call,),
            sender=replace(sender, call_id=None, relayed=True, hook_may_see=bool(host) and not sender.shared),
        )

    def render(self, event: HostEvent, answer: "Answer") -> bytes:
        said = {"denial": answer.denial or answer.question, "advice": answer.advice, "notice": answer.notice}
        return json.dumps({name: text for name, text in said.items() if text}).encode()


def lists_of_servers(folder: str) -> tuple[str, ...]:
    """Name the usual files by which an agent could unwrap its servers."""
    return (str(ClaudeDesktop().usual_file()), f"{folder.rstrip('/')}/.vscode/mcp.json")


def _call(fields: dict[str, Any]) -> HostCall:
    params, ending = object_at(fields, "params"), None
    if "failed" in fields:
        ending = CallEnding(int(fields["failed"] is True), text_at(fields, "output"))
    server, tool = text_at(fields, "server"), text_at(params, "name")
    return served_call(text_at(fields, "id"), server, tool, params.get("arguments"), ending)
