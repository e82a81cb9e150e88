"""The command line of the operator.

`app.py` gathers the commands, and turns a refusal into one line on stderr and an exit status. Start
there. Most other files hold one command or a few related ones. A typical command opens the service, runs
a use case, and prints the result as JSON or through `pages`. `common.py` and `arguments.py` have the
options that they share.

Every command's module is imported at each start, so a command imports what is heavy inside its own body.
A command's docstring is its `--help`. Text that an agent wrote must pass through `common.plain` before it
reaches a terminal.
"""
