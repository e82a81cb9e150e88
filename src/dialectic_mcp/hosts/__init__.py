"""One adapter for each host whose hooks this product answers.

An adapter (`host.Host`) is all that knows a host's events, tool names and answer format. It parses
an event into host-neutral calls, renders the answer, and names the hook entries that `install`
writes. It holds no rule. To add a host, write its file and add it to `HOSTS`.

`gemini.py` is a short one to start with. What they share is in `json_host.py` (damaged events, and the
parts of an answer), `payloads.py` (reading JSON), `patches.py` (the `apply_patch` format) and
`own_tools.py` (how the server learns who calls it). `entries.py` sees which files have our hook.
"""

from dialectic_mcp.hosts.claude_code import ClaudeCode
from dialectic_mcp.hosts.codex import Codex
from dialectic_mcp.hosts.copilot import Copilot
from dialectic_mcp.hosts.cursor import Cursor
from dialectic_mcp.hosts.gemini import Gemini
from dialectic_mcp.hosts.host import Host

# The first is the one that `dialectic hook` answers without --host, unless another recognises the event.
# They are asked in order, and Copilot's events have the fewest marks of their own.
HOSTS: dict[str, Host] = {host.name: host for host in (ClaudeCode(), Codex(), Gemini(), Cursor(), Copilot())}
