"""`dialectic replay`: what the product would have done to work that is over. It opens no database.

`files.py` finds the files and tells their two formats apart. `conversations.py` plays a Claude Code
transcript through the hook's own reading and rules, and adds none. `runs.py` plays runs that were
recorded as hashes, and `figures.py` sets those beside a baseline.
"""
