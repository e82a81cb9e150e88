"""The operator's commands, complete, so that they run as pasted from any directory."""

import re

from dialectic_mcp.machine import launcher
from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.review.model import Agreed, Review
from dialectic_mcp.rules.review.subjects import WorkSubject
from dialectic_mcp.settings import Settings

# Stands for the terms of a review that has no thesis yet.
NO_TERMS = "none"
# So much of its version names the work under review.
VERSION_DIGITS = 8
_REASON = ("--reason", "Checked by the operator")


def resume(settings: Settings, agent: Agent) -> str:
    """Write the command that lifts an agent's present pause, and no later one."""
    seen = ("--pause-id", agent.pause.id) if agent.pause else ()
    return _command(settings, "resume", _named(agent), *_REASON, *seen)


def pause(settings: Settings, agent: Agent, reason: str) -> str:
    """Write the command that pauses an agent."""
    return _command(settings, "pause", _named(agent), "--reason", reason)


def review(settings: Settings, session: Review) -> str:
    """Write the command that prompts the operator for a move."""
    return _command(settings, "review", session.id)


def decide(settings: Settings, review: Review) -> str:
    """Write the command that settles a review as a resume, on the terms and the work that it has now."""
    seen = ["--terms-id", review.terms_id or NO_TERMS]
    if isinstance(review.subject, WorkSubject):
        seen += ["--work-version", review.subject.version[:VERSION_DIGITS]]
    return _command(settings, "decide", review.id, "resume", *_REASON, *seen)


def attest(settings: Settings, agreed: Agreed) -> str:
    """Write the command that judges a term as met."""
    return _command(settings, "attest", agreed.id, "--met", "--note", _REASON[1])


def _named(agent: Agent) -> str:
    """Choose how a command refers to an agent: by its name if that is plain, else by its id.

    A delegate chose its own name, so only a plain one is repeated. A flag's look-alike would not run.
    """
    own_part = agent.name.partition("/")[2]
    plain = re.fullmatch(r"[\w-]{0,24}", own_part) and not agent.name.startswith("-")
    return agent.name if plain else agent.id


def _command(settings: Settings, *words: str) -> str:
    config = ("--config", str(settings.config)) if settings.config else ()
    return launcher.line([*launcher.command(), *words, "--db", str(settings.db), *config])
