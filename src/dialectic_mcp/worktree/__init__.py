"""What a command would really destroy, here and now. This is the gate's edge: it reads files and asks git.

`weighing.weigh` builds a `Place` (`surroundings.py`, `aliases.py`) and has the pure rules of `gate` examine the line.
An ordinary command ends there, with no subprocess. A stake that carries a question goes to `losses.py`,
which answers with a `Loss`: from the files under given paths (`files.py`), from what git's own commands take
(`discards.py`), from the branches and stashes (`history.py`), or from what a commit would expose (`leaks.py`).

All git runs go through `git.py`. A repository may be anybody's, so that file keeps git from running
anything that the repository configures, and from writing or locking. If git cannot answer, the command is held.

`memory.py` has what a caller needs in order to tell which files only the agent has changed.
`pushes.py` says what a push would send, and `tree_copy.py` writes out a frozen tree for its reviewer.
`changes.py` freezes a working tree's changes for a review.
"""
