"""What an agent's message says about its checks. Pure.

`message.py` reads a message in three steps:

1. `prose.py` keeps the lines that the agent speaks itself: no code blocks, quotations or open tasks.
2. `tokens.py` gives each word a one-letter tag from the lists in `words.py`. "All 12 tests now pass"
   becomes `D9TBP`, so a rule of grammar is a short pattern over tags, and a new wording is one more word.
3. `passing.py` finds the claims in the tags, and `admissions.py` what the agent owns up to.
   `scope.py` reads what limits a claim.

A claim can send an agent back, and an admission can only spare it. So the two are read differently:
a claim needs a whole clause that the grammar knows, while an admission needs only its telling words.
Only English is read. Start with the table of tags in `words.py`.
"""
