"""The model reviewer: it asks a model for a move, and plays it by the same rules as any agent.

`worker.py` runs in each server that has a model, and looks for moves that are due. `turn.py`, the place to
start, leases one, so that only one process makes the call. `prompt.py` or `work_prompt.py` writes the
question, in which `quoting.py` keeps agents' words as data. `command.py`, `clis/` or `endpoint.py` asks it
(`calls.py` has what they share), and `answer.py` turns the answer into moves.
`one_round.py` plays one such turn on a scratch database, for `dialectic reviewer` and `dialectic critique`.

No transaction is open during the call. An answer that the rules refuse gets one repair; after any failure,
the seat passes to the next in line.
"""
