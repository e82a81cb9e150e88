"""What is true of an agent: its name, its pause and the terms that it is under. Pure.

An agent is a root, or a delegate of one; together they are a family. It is held by its own pause, by its
root's or, in a fleet, by any relative's. Start at `model.py`, the stored agent.

`verdicts.py` judges a step, and `turns.py` the end of a turn. `pauses.py` imposes and lifts pauses, and
`restraints.py` sums up what binds an agent. `approvals.py` keeps one-time approvals. `probation.py` follows the
agreed terms, and `breaches.py` decides when a failed one pauses. `caller.py` and `names.py` describe who is
calling; `wording.py` and `quoting.py` word what a hook says. `service.agents` loads and logs around all of them.
"""
