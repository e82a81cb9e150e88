"""The hosts: the programs that run agents. Each has one file or package here, and one row below.

A `host.Host` is all that knows a host's events, tool names and answers, its files, and what can be wrong with
them. It parses an event into host-neutral calls, and tells `install` and `doctor` what to write and check.
It holds no rule. `vscode.py` is the shortest host, and `gemini.py` a short one with hooks.

What they share is in `json_host.py` (damaged events, and the parts of an answer), `payloads.py` (reading JSON),
`patches.py` (the `apply_patch` format), `own_tools.py` (how the server learns who calls it) and
`settings_files.py` (looking into a host's settings). `clients.py` names an MCP client, and `relayed.py` reads the
events of `dialectic wrap`.
"""

from dialectic_mcp.hosts.claude_code import ClaudeCode
from dialectic_mcp.hosts.codex import Codex
from dialectic_mcp.hosts.copilot import Copilot
from dialectic_mcp.hosts.cursor import Cursor
from dialectic_mcp.hosts.gemini import Gemini
from dialectic_mcp.hosts.host import Host
from dialectic_mcp.rules.errors import Refusal

# The hosts that run hooks. `dialectic hook` with no --host answers the first, unless another recognises the event.
# They are asked in order, and Copilot's events have the fewest marks of their own.
HOSTS: dict[str, Host] = {host.name: host for host in (ClaudeCode(), Codex(), Gemini(), Cursor(), Copilot())}


def all_hosts() -> dict[str, Host]:
    """Return every host by its name, with those that run no hooks, which the hook has no need to load."""
    from dialectic_mcp.hosts.claude_desktop import ClaudeDesktop
    from dialectic_mcp.hosts.vscode import VsCode

    return {host.name: host for host in (ClaudeDesktop(), *HOSTS.values(), VsCode())}


def find_host(name: str) -> Host:
    """Look a host up by name, forgiving case, spaces, underscores and a final "CLI". Refuses an unknown one."""
    hosts = all_hosts()
    for host in hosts.values():
        if _letters(name).removesuffix("cli") == _letters(host.name):
            return host
    raise Refusal("invalid_argument", f"{name!r} is not a known host. Choose from {', '.join(hosts)}.")


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
