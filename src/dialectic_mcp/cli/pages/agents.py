"""Agents: as a list, and one with its history."""

from collections.abc import Sequence

from dialectic_mcp.cli.pages import reviews
from dialectic_mcp.cli.pages.layout import Column, Page, Part, cut_end, cut_name, cut_start
from dialectic_mcp.cli.pages.phrases import age, clock, coloured, count, show_terms, whereabouts
from dialectic_mcp.cli.pages.steps import show_steps
from dialectic_mcp.service.operator.operator_views import AgentDetail, AgentSummary
from dialectic_mcp.service.operator.overview import AgentStory
from dialectic_mcp.service.operator.past_pauses import PastPause

_COLUMNS = (
    Column("AGENT", cut_name, weight=2),
    Column("STATUS"),
    Column("RISK", right=True),
    Column("SEEN", right=True),
    Column("HOST", cut_end),
    Column("DIRECTORY", cut_start),
)
# Bars span the whole range, so that a steady value looks steady and two agents compare.
_RANGES = {"E": (0, 1), "I": (0, 1), "S": (0, 2), "V": (-2, 2), "risk": (0, 1)}
_NAMES = {"E": "E energy", "I": "I integrity", "S": "S entropy", "V": "V valence", "risk": "risk"}
_BARS = "▁▂▃▄▅▆▇█"
_ASCII_BARS = "_.-:=+*#"
_MARKS = {"proceed": ".", "guide": "g", "reject": "r", "pause": "P"}
_BEFORE_BARS = 19
LATEST = 3


def show_list(page: Page, agents: Sequence[AgentSummary]) -> None:
    """Print a table with a row for each agent."""
    rows = [
        (
            (each.agent, "bold"),
            _status(each),
            f"{each.metrics['risk']:.2f}" if each.check_ins else "-",
            age(each.last_activity) if each.last_activity else "-",
            each.host or "-",
            each.cwd or "-",
        )
        for each in agents
    ]
    page.table(_COLUMNS, rows)


def _status(agent: AgentSummary) -> Part:
    """Name an agent's status. Retirement hides no pause and no terms."""
    if not agent.retired:
        return coloured(agent.status)
    return ("retired" if agent.status == "active" else f"retired, {agent.status}", "dim")


def show_agent(page: Page, agent: AgentStory) -> None:
    """Print one agent's state, metrics, terms and latest reviews."""
    page.line((agent.agent, "bold"), ": ", _status(agent))
    page.field("Where", whereabouts(agent))
    page.field("Verdict", coloured(agent.verdict), f": {agent.reason}")
    page.field("Your note", agent.operator_note)
    page.field("Hook", "enforces its pauses" if agent.enforced else "none, so its pauses are advisory")
    _history(page, agent)
    if agent.steps or agent.request:
        page.heading("What its hook saw last")
        show_steps(page, agent.request, agent.steps)
    _pauses(page, agent.pauses)
    page.heading(f"Terms: {agent.record['kept']} kept, {agent.record['breached']} breached")
    show_terms(page, "In force", agent.conditions)
    show_terms(page, "Settled", agent.settled_conditions)
    if (older := agent.record["kept"] + agent.record["breached"] - len(agent.settled_conditions)) > 0:
        page.field("", (f"and {older:,} older", "dim"))
    if agent.approvals:
        page.heading("Approvals that are not used yet")
    for each in agent.approvals:
        where = f"in {each.folder}" if each.folder else "in any folder"
        page.field(
            each.session_id, (each.action, "bold"), (f"  {where}, until {clock(each.until)}", "dim"), width=13
        )
        page.field(
            "", (f"To revoke it: dialectic decide {each.session_id} block --reason TEXT", "dim"), width=13
        )
    if agent.sessions:
        page.heading("Latest reviews")
        reviews.show_list(page, agent.sessions)
    show_way_out(page, agent)


def show_way_out(page: Page, agent: AgentSummary) -> None:
    """Print the command that lifts the agent's pause, if one holds it."""
    if agent.operator_command:
        page.blank()
        page.line("To lift the pause:")
        page.command(agent.operator_command)


def _pauses(page: Page, pauses: Sequence[PastPause]) -> None:
    """Print why each pause began, and who lifted it for what reason."""
    if not pauses:
        return
    page.heading("Latest pauses")
    times = [each.at for each in pauses]
    for each in pauses:
        note = each.operator_note and f" {each.operator_note}"
        page.field(clock(each.at, times), coloured("paused"), f": {each.reason}", note, width=0)
        if each.lifted_at:
            who = " by the operator" if each.operator_reason else ""
            where = f" in review {each.session_id}" if each.session_id else ""
            why = each.operator_reason and f": {each.operator_reason}"
            page.field(clock(each.lifted_at, times), ("lifted", "green"), who, where, why, width=0)


def _sparkline(values: Sequence[float], low: float, high: float, bars: str) -> str:
    steps = (int((value - low) / (high - low) * len(bars)) for value in values)
    return "".join(bars[min(step, len(bars) - 1)] for step in steps)


def _history(page: Page, agent: AgentDetail) -> None:
    shown = agent.history[-max(20, page.console.width - _BEFORE_BARS) :]
    if not shown:
        page.heading("Its check-ins were pruned" if agent.check_ins else "No check-in yet")
        return
    part = f"The last {len(shown)} of " if len(shown) < agent.check_ins else ""
    page.heading(f"{part}{count(agent.check_ins, 'check-in')}")
    alphabet = _ASCII_BARS if page.console.options.ascii_only else _BARS
    for name, (low, high) in _RANGES.items():
        bars = _sparkline([each.metrics[name] for each in shown], low, high, alphabet)
        page.field((f"{_NAMES[name]:<11} {agent.metrics[name]:5.2f}", ""), (bars, "cyan"), width=_BEFORE_BARS)
    marks = [(_MARKS[each.verdict], coloured(each.verdict)[1]) for each in shown]
    page.field(("verdict", ""), *marks, width=_BEFORE_BARS)
    page.field("", (". proceed  g guide  r reject  P pause", "dim"), width=_BEFORE_BARS)
    page.blank()
    for name in "EISV":
        page.field(name, agent.drivers[name], width=3)
    if agent.steps:
        return
    page.blank()
    latest = agent.history[-LATEST:]
    for each in latest:
        time = clock(each.at, (other.at for other in latest))
        page.brief((f"{time} ", "dim"), coloured(each.verdict), " " * (8 - len(each.verdict)), each.summary)
