"""What a call of another server's tool does, by its tool's name and its arguments. Pure.

The server's name and its annotations play no part. Wherever it can be, a call is restated as something that has
rules already, and only the rest is judged here:

    model.py       a name as words, and the arguments under one spelling of their keys
    lines.py       a shell line, code, or a program's verb and options: restated as a shell line
    files.py       a file server's call: restated as an edit, or as `rm`, `mv` or `cp`
    statements.py  SQL and other queries, for the rules of `harms/databases.py`
    names.py       the one table of names: verbs, whole stores and batches
    reach.py       whether the arguments pick out one thing or all
    effects.py     puts these together; start there
    spelling.py    a call as text, and the patterns that name tools

Only arguments that a tool runs are read. A comment, a search or a file's content may mention anything.
"""
