"""`dialectic wrap`: running another MCP server so that its tool calls are judged, for a host that has no hooks.

One such process stands before each wrapped server for as long as the host runs, so it loads no library and
holds no rule. `process.py` reads the command line, and `server.py` starts the server and ends it. `relay.py`
passes the lines on in both directions, and keeps back each `tools/call` until it is judged. `judging.py` makes
an event of the call and has it answered as a hook's is: by a running server, or else by a child process.

From there on it is the hook's way. `hosts/relayed.py` reads the event, and `service/agents/relaying.py` has
what differs for a client whose chats cannot be told apart.
"""
