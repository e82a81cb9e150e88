"""Which commands an agent may not simply run. Pure.

Three questions are answered from the line alone, so the answers hold when the database is away:

- `builtin.examine`: would it destroy something? The rules are tables in `harms/`, a file for each family.
- `patterns.high_stakes`: is it on the user's list, so that it needs an approval?
- `own_commands.operator_only`: is it one of this product's commands that only a person runs?

A rule that fires gives a `Stake`. Some stakes are held always. The others carry a `Question`, because
`git reset --hard` costs nothing on a clean tree: the `worktree` package asks git, and gives a `Weighed`
with its `Loss` (`loss.py`).
Start at `model.py`, then read `builtin.py`.

This guards against accidents. It reads the line (`shell`), and one level of the scripts that git does not have
(`scripts.py`). It cannot see into an alias or a program.
"""
