"""Reading a whole message."""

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
