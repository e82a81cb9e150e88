"""Events as they happen, a line each, and the totals that stand below them."""

from rich.text import Text

from dialectic_mcp.cli.common import plain
from dialectic_mcp.cli.pages.layout import Page, cut_name
from dialectic_mcp.cli.pages.parts import clock, coloured, day
from dialectic_mcp.rules.clipping import flattened
from dialectic_mcp.service.views import steps
from dialectic_mcp.service.views.events import EventView, Totals
from dialectic_mcp.service.views.inbox import MOST_COUNTED
from dialectic_mcp.service.views.wording import counted, outcome_word

NAME = 22


def show_event(page: Page, event: EventView) -> None:
    """Print an event on one line, and a second line if it ended or escalated a review."""
    page.mark_day(day(event.at))
    at = (f"{clock(event.at)} ", "dim")
    name = cut_name(event.agent, NAME) if page.fitted else event.agent
    key = event.condition_id or event.session_id
    word = coloured(event.verdict or event.word)
    page.brief(at, (name, "bold"), " ", word, f" {key} " if key else " ", (_text(event), "dim"))
    if event.ended_by or event.outcome:
        outcome = outcome_word(event.outcome, event.ended_by) or "ended"
        how = f"by {event.ended_by}" if event.ended_by not in (None, outcome) else ""
        page.brief(at, f"review {event.session_id} ", coloured(outcome), " ", how)


def footer(totals: Totals) -> Text:
    """Build the line of totals that stays below the events."""
    waiting = f"{totals.inbox}{'+' if totals.inbox == MOST_COUNTED else ''} in the inbox"
    rest = f" · {totals.paused:,} paused · {counted(totals.open, 'open review')} · Ctrl-C ends this"
    return Text.assemble("\n", (waiting, "bold yellow" if totals.inbox else "dim"), (rest, "dim"))


def _text(event: EventView) -> str:
    """Return what to say of an event: for an observed call, the call itself and its error."""
    if event.step is None:
        return event.sentence
    step = steps.line(event.step)
    return f"{flattened(plain(step.call))}: {step.error_line or event.sentence}"
