"""How the operator's commands lay out what they read. These load only when a command runs.

Start at `layout.py`. Its `Page` prints lines, labelled fields and tables, fits them to the terminal, and
spells out control characters. `phrases.py` has the shared wording and colours. Each other file prints one
kind of view that the service returns, and none reads the database.
"""
