"""The use cases that treat the record as a whole: verify, export, import, back up and prune.

These take a database's location and open it themselves. They do not go through `Service`, so they settle
no deadline. Reading uses one snapshot while agents go on writing, and an import is one
transaction into an empty database.

Start at `verifying.py`, which checks each thing against its chain of events. `exporting.py` writes the
same chains as JSON Lines, in the format of `export_lines.py`, and `importing.py` checks them again as it
loads them. `new_files.py` makes an output file appear whole or not at all. `pruning.py` removes
what the rules in `retention.py` let go.
"""
