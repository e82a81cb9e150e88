"""One adapter for each host whose hooks this product answers.

An adapter (`host.Host`) is all that knows a host's events, tool names and answer format. It parses
an event into host-neutral calls, renders the answer, and names the hook entries that `install`
writes. It holds no rule. To add a host, write its file and add it to `HOSTS`.
"""

from dialectic_mcp.hosts.claude_code import ClaudeCode
from dialectic_mcp.hosts.host import Host

# The first is the one that `dialectic hook` answers without --host.
HOSTS: dict[str, Host] = {host.name: host for host in (ClaudeCode(),)}
