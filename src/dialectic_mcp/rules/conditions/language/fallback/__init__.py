"""Stage 6: the answer for a text that is no measured condition. These rules are heuristics for English.

`tracked.py` asks whether it bounds a tracked quantity all the same, which makes it unreadable. If not,
`concreteness.py` decides between attested and vague. It has `words.py` sort the words of each clause.
"""
