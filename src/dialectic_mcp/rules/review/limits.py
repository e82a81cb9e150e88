"""How much a move may hold. These stand apart so that a server lists its tools without loading the rules."""

MOST_ITEMS = 20
LONGEST_ITEM = 2_000
LONGEST_TEXT = 20_000
LONGEST_DOCUMENT = 200_000
LONGEST_GUIDANCE = 10_000
