"""A held agent that keeps trying: its denials in a row, and when they end its turn."""

from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.detectors.detector import reached
from dialectic_mcp.rules.eisv.state import Thresholds


def count(agent: Agent, *, held: bool) -> None:
    """Count a denied call. Only those of a held agent add up."""
    agent.denials = agent.denials + 1 if held else 0


def end_the_turn(agent: Agent, thresholds: Thresholds) -> bool:
    """Say whether the agent has been denied so often in a row that it will not find the way out itself."""
    return reached(agent.denials, thresholds.denial_count)
