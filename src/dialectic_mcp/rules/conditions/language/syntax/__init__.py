"""Stage 4: grouping tokens into clauses.

`parser.py` matches the tokens against `grammar.lark`. Three steps come first, and keep that grammar small:
`modifiers.py` takes the modifiers out of the sequence, `lists.py` gives each count of a list its own bound,
and `punctuation.py` drops the marks that divide nothing.
"""
