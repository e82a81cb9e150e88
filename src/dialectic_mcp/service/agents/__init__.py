"""The use cases of an agent: the rules of `agents`, with loading, locking and logging around them.

`callers.py` turns what a transport proved into a stored agent. A step then comes from the agent itself
(`checking_in.py`, the place to start) or from its host's hook (`observing.py`). `retries.py` tells a retry
from a new call, and `pausing.py` records pauses and settled terms.

For a hook, `gating.py` decides whether a call may be made, with `prompting.py` for approval in the host's
prompt, `own_files.py` for the files that only this agent changed, and `revoking.py`. `turn_ends.py` checks
claims, `evidence.py` keeps and shows excerpts, and `telling.py` avoids saying the same thing twice.
If the database takes no writes, `stalls.py` cuts the wait short and `outages.py` answers by reading.

`introspection.py` answers an agent's questions, `tokens.py` manages bearer tokens, and `agent_views.py`
words an agent's state for a reply.
"""
