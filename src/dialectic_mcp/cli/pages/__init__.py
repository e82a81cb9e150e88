"""The views of `service.views`, laid out for a terminal. These load only when a command runs.

Start at `layout.py`. Its `Page` prints lines, labelled fields and tables, fits them to the terminal, and
spells out control characters. `parts.py` prints what many pages have: states, times, facts, terms and steps.
Each other file prints one kind of view, and none reads the database.
"""
