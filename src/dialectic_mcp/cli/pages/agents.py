"""Agents: as a list, and one with its history."""

import time
from collections.abc import Sequence

from dialectic_mcp.cli.pages import reviews
from dialectic_mcp.cli.pages.layout import Column, Page, cut_end, cut_name, cut_start
from dialectic_mcp.cli.pages.parts import age, aside, clock, coloured, show_steps, show_terms
from dialectic_mcp.rules.conditions.bounds import RANGES
from dialectic_mcp.rules.conditions.reading import Quantity
from dialectic_mcp.service.views import terms
from dialectic_mcp.service.views.agent_detail import AgentDetail
from dialectic_mcp.service.views.agents import AgentSummary
from dialectic_mcp.service.views.wording import METRIC_NAMES, counted

_COLUMNS = (
    Column("AGENT", cut_name, weight=2),
    Column("STATUS"),
    Column("RISK", right=True),
    Column("SEEN", right=True),
    Column("HOST", cut_end),
    Column("DIRECTORY", cut_start),
)
_TITLE = Column("TITLE", cut_end, weight=3)
_DRAWN: tuple[Quantity, ...] = ("E", "I", "S", "V", "risk")
_BARS = "▁▂▃▄▅▆▇█"
_ASCII_BARS = "_.-:=+*#"
_MARKS = {"proceed": ".", "guide": "g", "reject": "r", "pause": "P"}
_BEFORE_BARS = 19
_ID_WIDTH = 13
LATEST = 3


def show_list(page: Page, agents: Sequence[AgentSummary]) -> None:
    """Print a table with a row for each agent."""
    rows = [
        (
            (each.agent, "bold"),
            coloured(*each.state),
            f"{each.metrics['risk']:.2f}" if each.check_ins else "-",
            age(each.last_activity) if each.last_activity else "-",
            each.host or "-",
            each.cwd or "-",
        )
        for each in agents
    ]
    if any(each.title for each in agents):
        page.table(
            [*_COLUMNS, _TITLE], [(*row, each.title or "-") for row, each in zip(rows, agents, strict=True)]
        )
    else:
        page.table(_COLUMNS, rows)


def show_agent(page: Page, agent: AgentDetail) -> None:
    """Print one agent's state, metrics, terms and latest reviews."""
    page.line((agent.agent, "bold"), ": ", coloured(*agent.state))
    page.field("Title", agent.title)
    page.field("Where", agent.where(time.time()))
    page.field("Verdict", coloured(agent.verdict), f": {agent.held_because or agent.reason}")
    page.field("Hook", agent.enforcement)
    _check_ins(page, agent)
    if agent.steps or agent.request:
        page.heading("What its hook saw last")
        page.field("Request", agent.request)
        show_steps(page, agent.steps)
    _pauses(page, agent)
    _terms(page, agent)
    _approvals(page, agent)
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


def _pauses(page: Page, agent: AgentDetail) -> None:
    if agent.pauses:
        page.heading("Latest pauses")
    times = [pause.at for pause in agent.pauses]
    for pause in agent.pauses:
        for at, sentence in pause.sentences:
            page.field(clock(at, times), sentence, width=0)


def _terms(page: Page, agent: AgentDetail) -> None:
    page.heading(terms.record_of(agent.record).capitalize())
    show_terms(page, "In force", agent.conditions)
    show_terms(page, "Settled", agent.settled_conditions)
    older = sum(agent.record.values()) - len(agent.settled_conditions)
    if older > 0:
        page.field("", (f"and {older:,} older", "dim"))


def _approvals(page: Page, agent: AgentDetail) -> None:
    if agent.approvals:
        page.heading("Approvals that are not used yet")
    for each in agent.approvals:
        limits = aside(f"{each.scope}, until {clock(each.until)}")
        page.field(each.session_id, (each.action, "bold"), limits, width=_ID_WIDTH)
        revoke = f"To revoke it: dialectic decide {each.session_id} block --reason TEXT"
        page.field("", (revoke, "dim"), width=_ID_WIDTH)


def _sparkline(quantity: Quantity, values: Sequence[float], bars: str) -> str:
    """Draw values over the quantity's whole range, so that a steady one looks steady and two agents compare."""
    low, high = RANGES[quantity]
    heights = (int((value - low) / (high - low) * len(bars)) for value in values)
    return "".join(bars[min(height, len(bars) - 1)] for height in heights)


def _check_ins(page: Page, agent: AgentDetail) -> None:
    shown = agent.history[-max(20, page.console.width - _BEFORE_BARS) :]
    if not shown:
        page.heading("Its check-ins were pruned" if agent.check_ins else "No check-in yet")
        return
    part = f"The last {len(shown)} of " if len(shown) < agent.check_ins else ""
    page.heading(f"{part}{counted(agent.check_ins, 'check-in')}")
    alphabet = _ASCII_BARS if page.console.options.ascii_only else _BARS
    for name in _DRAWN:
        bars = _sparkline(name, [each.metrics[name] for each in shown], alphabet)
        title = f"{name} {METRIC_NAMES.get(name, '')}"
        page.field((f"{title:<11} {agent.metrics[name]:5.2f}", ""), (bars, "cyan"), width=_BEFORE_BARS)
    marks = [(_MARKS[each.verdict], coloured(each.verdict)[1]) for each in shown]
    page.field(("verdict", ""), *marks, width=_BEFORE_BARS)
    page.field("", (". proceed  g guide  r reject  P pause", "dim"), width=_BEFORE_BARS)
    page.blank()
    for metric in METRIC_NAMES:
        page.field(metric, agent.drivers[metric], width=3)
    if agent.steps:
        return
    page.blank()
    latest = agent.history[-LATEST:]
    for each in latest:
        at = clock(each.at, (other.at for other in latest))
        page.brief((f"{at} ", "dim"), coloured(each.verdict), " " * (8 - len(each.verdict)), each.summary)
