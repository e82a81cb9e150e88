"""Events as they happen, a line each, and the totals that stand below them."""

from rich.text import Text

from dialectic_mcp.cli.pages.layout import Page, Part, cut_name
from dialectic_mcp.cli.pages.phrases import clock, coloured, count, day
from dialectic_mcp.cli.pages.steps import call_of
from dialectic_mcp.rules.observation.errors import headline
from dialectic_mcp.service.operator import retelling
from dialectic_mcp.service.operator.happenings import MOST_COUNTED, Totals
from dialectic_mcp.service.operator.operator_views import Happening

NAME = 22
_WORDS = {
    "term_met": "met",
    "term_breached": "breached",
    "registered": "joined",
    "user_request": "is asked",
    "stepped_in": "operator",
    "turn_ended": "sent back",
}


def show_happening(page: Page, event: Happening) -> None:
    """Print an event on one line, and a second line if it ended or escalated a review."""
    page.mark_day(day(event.at))
    name = cut_name(event.agent, NAME) if page.fitted else event.agent
    lead: list[Part] = [(f"{clock(event.at)} ", "dim"), (name, "bold"), " "]
    key = event.condition_id or event.session_id
    page.brief(*lead, coloured(_word(event)), f" {key} " if key else " ", (_text(event), "dim"))
    if event.ended_by or event.outcome:
        result = retelling.result(event.outcome, event.ended_by) or "ended"
        how = f"by {event.ended_by}" if event.ended_by not in (None, result) else ""
        page.brief(lead[0], f"review {event.session_id} ", coloured(result), " ", how)


def footer(totals: Totals) -> Text:
    """Build the line of totals that stays below the events."""
    waiting = f"{totals.inbox}{'+' if totals.inbox == MOST_COUNTED else ''} in the inbox"
    rest = f" · {totals.paused:,} paused · {count(totals.open, 'open review')} · Ctrl-C ends this"
    return Text.assemble("\n", (waiting, "bold yellow" if totals.inbox else "dim"), (rest, "dim"))


def _text(event: Happening) -> str:
    """Return what to say of an event: for an observed call, the call itself and its error."""
    if event.step is None:
        return event.text or ""
    outcome = headline(event.step.error) if event.step.error else event.text
    return f"{call_of(event.step)}: {outcome}"


def _word(event: Happening) -> str:
    if event.agrees is not None:
        return "agrees" if event.agrees else "disagrees"
    return event.verdict or _WORDS.get(event.event, event.event.replace("_", " "))
