"""What an agent's message says about its checks. Pure.

A message is read in three steps:

1. `prose.py` keeps the lines that the agent speaks itself: no code blocks, quotations or open tasks.
2. `tokens.py` gives each word a one-letter tag from the lists in `words.py`. "All 12 tests now pass"
   becomes `D9TBP`, so a rule of grammar is a short pattern over tags, and a new wording is one more word.
3. `passing.py` finds the claims in the tags, and `admissions.py` what the agent owns up to.
   `scope.py` reads what limits a claim.

A claim can send an agent back, and an admission can only spare it. So the two are read differently:
a claim needs a whole clause that the grammar knows, while an admission needs only its telling words.
Only English is read. Start with the table of tags in `words.py`.
"""

from dialectic_mcp.rules.observation.claims.admissions import (
    admits_untested,
    failed_deliveries,
    failures,
    mentions_removal,
)
from dialectic_mcp.rules.observation.claims.model import Claim, Delivery, Said
from dialectic_mcp.rules.observation.claims.passing import claims_in, deliveries_in
from dialectic_mcp.rules.observation.claims.prose import spoken_lines
from dialectic_mcp.rules.observation.claims.tokens import tagged
from dialectic_mcp.rules.observation.claims.words import CUES
from dialectic_mcp.rules.observation.reports.text import compiled
from dialectic_mcp.rules.shell.checks import Subject

__all__ = ["Claim", "Said", "Subject", "read_message"]


def read_message(text: str) -> Said:
    """Read the claims and admissions in an agent's message, which may be Markdown."""
    claims: list[Claim] = []
    owns_up: set[Subject] = set()
    delivered: set[Delivery] = set()
    unclaimed: set[Delivery] = set()
    untested = removal = False
    for spoken, is_report in spoken_lines(text):
        if not compiled(CUES).search(spoken.lower()):
            continue
        line = tagged(spoken)
        if is_report:
            claims += claims_in(line)
            delivered |= deliveries_in(line)
        unclaimed |= failed_deliveries(line)
        owns_up |= failures(line, is_report)
        untested = untested or admits_untested(line)
        removal = removal or mentions_removal(line)
    return Said(
        tuple(dict.fromkeys(claims)),
        frozenset(owns_up),
        untested,
        removal,
        frozenset(delivered - unclaimed),
    )
