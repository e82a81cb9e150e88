"""Which commands an agent may not simply run. Pure.

Both questions are answered from the line alone, so the answers hold when the database is away:

- `patterns.high_stakes`: is it on the user's list, so that it needs an approval?
- `own_commands.operator_only`: is it one of this product's commands that only a person runs?

This guards against accidents. It reads the line (`shell`), and cannot see into a script or an alias.
"""
