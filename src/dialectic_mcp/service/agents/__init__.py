"""The use cases of an agent: the rules of `agents`, with loading, locking and logging around them.

`callers.py` turns what a transport proved into a stored agent. A step then comes from the agent itself
(`checking_in.py`, the place to start) or from its host's hook (`observing.py`, then `recording.py`).
`retries.py` tells a retry from a new call, and `pausing.py` records pauses and settled terms.

Before a call, `gating.py` gathers the standing for `rules/decision.py`, and `denying.py` records a denial. Pauses
and terms come from `standings.py`, the files that only this agent changed from `own_files.py`, and the reviews that
may go to the host's prompt from `prompting.py`. `revoking.py` takes approvals back. `turn_ends.py` checks claims,
`evidence.py` keeps and shows excerpts, and `messages.py` words what a hook says. If the database takes no writes,
`outages.py` reads what it can.

`introspection.py` answers an agent's questions, `tokens.py` manages bearer tokens, and `agent_views.py`
words an agent's state for a reply.
"""
