"""Reading what binds an agent, and keeping the copy of it that outlasts the database."""

from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.agents.model import Agent
from dialectic_mcp.rules.agents.restraints import Restraints, restraints_of
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.work import Work
from dialectic_mcp.store import agent_queries
from dialectic_mcp.store.last_seen import LastSeen
from dialectic_mcp.store.transaction import Transaction


def restraints(work: Work, caller: Caller, known: Agent | None = None) -> list[Restraints]:
    """Read the restraints of each agent of the caller's lineage. `known` is one that is loaded already.

    It writes nothing, and reads only what every released schema has.
    """
    found = []
    for name in caller.lineage:
        agent = known if known and known.name == name else agent_queries.find(work.tx, name)
        found.append(_of_agent(work, agent) if agent else Restraints())
    return found


def _of_agent(work: Work, agent: Agent) -> Restraints:
    # In a fleet, a delegate's pause holds its root, and through that all of the family.
    hold = work.hold_on(agent) if agent.id == agent.root_id else None
    return restraints_of(agent, hold.pause if hold else agent.pause, work.tx.version(agent))


def check_against(last_seen: LastSeen, caller: Caller, found: list[Restraints]) -> None:
    """Keep these restraints as the last seen. Refuses if the database has lost any without lifting them."""
    for name, each in zip(caller.lineage, found, strict=True):
        if last_seen.refresh(name, each) is not each:
            raise Refusal(
                "storage",
                f"the database was removed or replaced while {name} was paused or under terms. "
                f"Restore it, or to let the agent start afresh, delete {last_seen.path(name)}.",
            )


def keep_saved(last_seen: LastSeen, tx: Transaction) -> None:
    """Copy the restraints of each agent that a committed transaction has changed.

    So a pause binds from the moment that it is set, even if no hook reads it before the database fails.
    """
    for agent in {each.id: each for each in tx.saved if isinstance(each, Agent)}.values():
        # A fleet's root may be held by a delegate, which only its next call finds out.
        if agent.pause or not agent.fleet:
            last_seen.refresh(agent.name, restraints_of(agent, agent.pause, tx.version(agent)))
