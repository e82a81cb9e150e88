"""The rules of shared knowledge: when findings conflict, and how a search is ranked. Pure.

A finding (`model.py`) is live until it is superseded or refuted. One that conflicts with an established
finding is pending until its review ends. `graph.py` has those rules, and is the place to start.
`values.py` says when two subjects or values are the same, and `hints.py` guesses at conflicts in free
text, which open no review by themselves.

For a search, `words.py` splits texts and queries alike, the store fetches a bounded number of candidates,
and `ranking.py` orders them, whichever database is in use. `precedents.py` says what a past review is
indexed by, and when it is like the one at hand.
"""
