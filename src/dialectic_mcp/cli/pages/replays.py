"""What a replay found: in conversations, and in recorded runs."""

from collections import Counter
from typing import TYPE_CHECKING

from dialectic_mcp.cli.common import console, plain
from dialectic_mcp.cli.pages.layout import Page, one_line
from dialectic_mcp.replay.conversations import Conversation
from dialectic_mcp.replay.runs import Replayed
from dialectic_mcp.service.views.wording import counted

if TYPE_CHECKING:
    from dialectic_mcp.replay.figures import Share

_GRADE = {True: "succeeded", False: "failed", None: "not graded"}
_NOTES = """\
Only pauses before a run's last step count. A false pause is one of a good run:
a run that succeeded. Brackets hold 95% Wilson intervals. The baseline pauses
at the third identical failure anywhere in a run."""


# For each kind: its colour, and what it means.
_KINDS = {
    "notice": ("cyan", "a line to you, which the agent does not see"),
    "advice": ("yellow", "context for the agent"),
    "send_back": ("yellow", "the agent may not end its turn yet"),
    "hold": ("red", "a call is denied until it is approved"),
    "depends": ("", "held only if it would have lost work"),
    "pause": ("red", "the agent is held until a review, or you, end the pause"),
}


def show_conversation(page: Page, found: Conversation) -> None:
    """Show what would have happened in one conversation. A quiet one shows nothing."""
    if not found.interventions:
        return
    page.line((one_line(found.run), "bold"), (f"  {counted(found.calls, 'tool call')}", "dim"))
    for each in found.interventions:
        label = (f"call {each.step:<4} {each.kind}", _KINDS[each.kind][0])
        page.field(label, each.reason, indent=2, width=21)
    page.blank()


def show_totals(page: Page, totals: Counter[str]) -> None:
    """Show how much was read, and how often each kind of answer came."""
    sizes = {"run": "conversation", "turns": "turn", "calls": "tool call", "commands": "shell command"}
    page.line(f"Read {', '.join(counted(totals[name], noun) for name, noun in sizes.items())}.")
    if not any(totals[kind] for kind in _KINDS):
        page.line("The hook would have stayed silent throughout.")
    for kind, (colour, meaning) in _KINDS.items():
        if totals[kind]:
            page.field((f"{totals[kind]:>5} {kind}", colour), (meaning, "dim"), width=18)


def show_runs(runs: list[Replayed]) -> None:
    """Show the recorded runs that either rule paused, and the figures of both."""
    _show_pauses(runs)
    _show_figures(runs)


def _show_pauses(runs: list[Replayed]) -> None:
    listed = [run for run in runs if run.paused_at or run.baseline_at]
    for run in listed:
        policy = f"paused at {run.paused_at} ({run.cause.kind})" if run.cause else "not paused"
        baseline = f"at {run.baseline_at}" if run.baseline_at else "never"
        name = plain(run.run).replace("\n", "\\n")
        print(f"{name}: {run.length} steps, {_GRADE[run.success]}, {policy}, baseline {baseline}")
    if listed:
        print()


def _show_figures(runs: list[Replayed]) -> None:
    from rich.table import Table

    from dialectic_mcp.replay.figures import figures

    table = Table("", "Policy", "Baseline", box=None, pad_edge=False)
    for figure in figures(runs):
        table.add_row(figure.name, _cell(figure.policy), _cell(figure.baseline))
    print(f"Runs: {len(runs):,}. Steps: {sum(run.length for run in runs):,}.\n")
    console().print(table)
    print(f"\n{_NOTES}")


def _cell(share: "Share | None") -> str:
    if share is None:
        return "-"
    interval = f"[{100 * share.low:.1f}, {100 * share.high:.1f}]"
    return f"{share.count}/{share.total} {share.count / share.total:.1%} {interval}"
