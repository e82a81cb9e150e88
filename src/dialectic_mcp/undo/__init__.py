"""Copies of the work that git could not give back, and bringing it back. No database is involved.

`copies.py` has the record of a copy and the folder of them; the bytes lie in `contents.py`, once each.
`copying.py` takes a copy: of a whole project at a request, or of what one action is seen to lose.
`commits.py` does the same for commits and stashes. `sweeping.py` keeps the store within its age and size.

`turns.py` follows an agent's turn, and `missing.py` finds what the turn has lost, for the notice at its end.
`restoring.py` lists, plans and restores, for the command line and the console.

Nothing takes a lock. A content gets its name once it is whole, and a record is written after its contents, so a
process that is killed leaves at most some bytes for the next sweep. A reader passes over whatever has gone.
"""
