"""The hook of an agent whose server is on another machine.

The event is read here as for a local database, so commands, files and git stay on the agent's machine.
`asking.py`, the place to start, then has `sealing.py` take the raw command out of the observation, and
sends the rest (`wire.py`) with the token (`credentials.py`) over HTTP (`posting.py`).

The policy is the server's. Each request names the policy and the prohibitions that the call was read by, and each
reply brings the present ones and the pauses. `known_server.py` keeps them, for the next call and for an outage.

Loading the rules takes far longer than applying them, so the hook starts a relay (`relay.py`), which
answers its later events over the usual socket.
"""
