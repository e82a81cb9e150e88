"""Reading a shell line without running it. Pure, and any text is accepted.

Start at `commands.py`, which lists the simple commands that a line would run. It has `syntax.py` split the
text into words and nodes, and `wrappers.py` find the program behind `sudo`, `uv run` and the like. Text
that is handed to another shell is read again. `roles.py` says what a command is for.

`steps.py` follows those commands through `cd`, variables and pipes, and `paths.py` says which files they
would change. `powershell.py` respells PowerShell for both, and `inline_code.py` reads one-liners in other languages.

So callers judge commands and not text: a commit message that mentions `rm -rf` is only an argument.
"""
