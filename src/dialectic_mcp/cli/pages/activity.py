"""Interventions, by day."""

from collections.abc import Mapping, Sequence
from itertools import groupby

from dialectic_mcp.cli.pages.layout import Page, shortened
from dialectic_mcp.cli.pages.parts import coloured, day, local_time
from dialectic_mcp.service.views import activity
from dialectic_mcp.service.views.activity import Intervention
from dialectic_mcp.service.views.conversations import called, project_name

_TIME_AND_KIND = 17


def tally(counts: Mapping[activity.Kind, int]) -> str:
    """Write the count of each kind that has any, such as "4 calls held, 1 pause"."""
    counted = (
        f"{counts[kind]:,} {activity.noun(kind, counts[kind])}" for kind in activity.WORDS if counts[kind]
    )
    return ", ".join(counted) or "No intervention"


def show_activity(page: Page, interventions: Sequence[Intervention]) -> None:
    """Print each intervention with what came of it, and where it happened."""
    for number, (date, of_day) in enumerate(
        groupby(activity.without_repeats(interventions), key=lambda each: day(each.at))
    ):
        if number:
            page.blank()
        page.line((date, "bold"))
        for each in of_day:
            _show(page, each)


def _show(page: Page, each: Intervention) -> None:
    lead = (f"{local_time(each.at, '%H:%M')} {each.word}", coloured(each.word)[1])
    page.field(lead, (shortened(each.text), "bold" if each.is_call else ""), width=_TIME_AND_KIND)
    detail = each.why if each.copy_id else each.detail
    page.field("", coloured(each.result), f" · {shortened(detail)}" if detail else "", width=_TIME_AND_KIND)
    where = (
        each.project and project_name(each.project),
        called(each.agent, each.title),
        each.session_id and f"review {each.session_id}",
        each.copy_id and f"dialectic undo {each.copy_id}",
    )
    page.field("", (" · ".join(filter(None, where)), "dim"), width=_TIME_AND_KIND)
