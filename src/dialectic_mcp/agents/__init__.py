"""What is true of an agent: its name, its pause and the terms that it is under. Pure.

An agent is a root, or a delegate of one; together they are a family. It is held by its own pause, by its
root's or, in a fleet, by any relative's. Start at `model.py`, the stored agent.

`verdicts.py` judges a step. `pauses.py` imposes and lifts pauses, and keeps approvals. `probation.py`
follows the agreed terms, and `breaches.py` decides when a failed one pauses. `caller.py`, `names.py` and
`tokens.py` describe who is calling. `service.agents` loads and logs around all of them.
"""
