"""Tables, migrations and queries: the only package that knows SQL or a dialect.

Four kinds of thing are recorded (`kinds.py`): agents, tokens, reviews and findings. Each is one row
(`tables.py`) and one hash chain of events (`chain.py`). A use case loads a thing, changes the object and
calls `Transaction.log`, which appends the event and saves the row in the same commit. `Database.run`
wraps that in a transaction, and runs it again if it loses a race. Start with `transaction.py`, then
`database.py`.

The `*_queries.py` files hold the queries, as functions of a transaction. `engines.py`,
`schema.py` and `faults.py` connect, migrate and explain errors; `ownership.py` and `encoding.py` say whether
a database can be used. `prepared.py` runs the statements of hot paths.
`indexing.py` keeps the full-text tables in step, and `full_text.py`
searches them. `watch.py` and `tail.py` follow what other processes commit.

`snapshot.py`, `audit.py` and `loading.py` read, check and fill a whole record. `prune_queries.py` removes old
parts of it, and `space.py` gives their room back.
`last_seen.py` keeps pauses and prohibitions outside the database, for the time when it is away.
"""
