"""Stage 5: working out what each clause says.

`clauses.py` runs the steps. For each draft in turn, `negation.py` says whether it is negated, and the file of
its form in `forms/` finds its quantities and bounds. Then `windows.py` shares out the windows, and each form
says whether its bound is held or reached. `sides.py` and `modes.py` hold the rules that several forms use.
"""
