"""Use cases: each loads, applies the pure rules, and saves with its events in one transaction.

A use case is a function whose first argument is a `Work` (`work.py`): the transaction, the time and the
settings. An edge runs it through `Service.read` or `Service.write` in `core.py`, the place to start. Each
call first settles the deadlines that have come (`deadlines.py`), so there is no daemon.

The use cases and their views are grouped by subject: `agents/`, `reviews/`, `findings/`, `operator/` and
`record/`. `views/` has what the operator reads. `completion.py` lists ids and names for hosts and shells.
"""
