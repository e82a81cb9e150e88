"""What the operator can do: the person who watches the agents and can overrule them.

Start at `deciding.py`, which decides reviews, lets the operator argue as a reviewer, and pauses and resumes
agents. `commands.py` writes the commands that do so, ready to paste, and `acting.py` does the same things from
a screen. `retiring.py` retires an agent, and `access.py` says who may use a server's console.

What the operator reads is in `service.views`.
"""
