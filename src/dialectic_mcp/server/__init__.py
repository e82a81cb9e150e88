"""The MCP edge: tools, resources, prompts and transports. It holds no rule of its own.

Start at `app.py`, which builds the server for any transport. A call is looked up in `tools.py`, read into
its class in `arguments.py` (`lenient.py` mends slips), and passed by `handlers.py` to one use case.
`runtime.py` runs that on a thread, and loads the store only after the tool list is served. `waiting.py`
holds the calls that wait, and `schemas.py` keeps the schemas small. `resources.py` and `prompts.py` serve
the rest of MCP.

A transport says who is calling. `stdio.py` serves one client. `http.py` serves a fleet
behind `http_gate.py`, which checks tokens, host names (`http_names.py`) and rates.
"""
