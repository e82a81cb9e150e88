"""Terms about the work: a command passes, do not run, do not edit, edit only.

The later stages lower the case and drop the quotes, but a command or a path must stay as it was typed. So
this stage comes first, and hides each behind a word of its own. Take "Please don't touch tests/ for an hour":

1. `subjects.py` finds the commands and paths, and tells one from the other.
2. `phrases.py` finds the phrases around them, and puts a marker for each: "Please work_term_0 for an hour".
3. `marked.py` makes tokens of that line. The marker is a BAN, which carries "no_edit" and "tests/**".

From there the usual stages read windows, lead-ins and further clauses. `remarks.py` leaves out a few more
remarks than they do, and refuses a text in which what they left out could narrow a prohibition.

The wordings are in `vocabulary/work.toml`.
"""
