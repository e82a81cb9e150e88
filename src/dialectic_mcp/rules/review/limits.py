"""How much a move may hold. These stand apart so that a server lists its tools without loading the rules."""

MOST_ITEMS = 20
# Concerns add up over rounds, and one move may answer them all. No list of any tool is longer.
MOST_ANSWERED = 200
LONGEST_ITEM = 2_000
LONGEST_TEXT = 20_000
LONGEST_DOCUMENT = 200_000
# What a step ran or got back. No text of any tool is longer.
LONGEST_PAYLOAD = 2**20
LONGEST_GUIDANCE = 10_000
