"""The commands that read: reviews, agents, the inbox and the figures."""

import sys
from dataclasses import replace
from typing import Annotated, Literal

import typer

from dialectic_mcp.cli.arguments import Name, ReviewId, Since, complete_agent, count_of, seconds_of, text_of
from dialectic_mcp.cli.common import Config, Db, Json, console, note, open_service, print_json

AGENTS_SHOWN = 50
INTERVENTIONS_SHOWN = 200

Limit = Annotated[
    int, typer.Option("--limit", "-n", metavar="N", parser=count_of, help="List at most so many.")
]
Agent = Annotated[
    str | None,
    typer.Option("--agent", metavar="NAME", help="Its author or reviewer.", autocompletion=complete_agent),
]
Phase = Annotated[
    Literal["thesis", "antithesis", "synthesis", "escalated", "resolved"] | None,
    typer.Option(
        "--phase",
        metavar="PHASE",
        case_sensitive=False,
        help="thesis, antithesis, synthesis, escalated or resolved.",
    ),
]
OutcomeOption = Annotated[
    Literal["resume", "block", "escalate"] | None,
    typer.Option("--outcome", metavar="OUTCOME", case_sensitive=False, help="resume, block or escalate."),
]
StatusOption = Annotated[
    Literal["open", "needs_reviewer", "mine", "all"],
    typer.Option(
        "--status",
        metavar="STATUS",
        case_sensitive=False,
        help="open, needs_reviewer, mine (you have the seat) or all.",
    ),
]
AgentStatus = Annotated[
    Literal["active", "probation", "paused"] | None,
    typer.Option("--status", metavar="STATUS", case_sensitive=False, help="active, probation or paused."),
]
NamePattern = Annotated[
    str | None,
    typer.Option(
        "--name", metavar="PATTERN", parser=text_of, help="A part of the name, or a pattern with * and ?."
    ),
]
SeenSince = Annotated[
    float | None,
    typer.Option(
        "--since", metavar="AGE", parser=seconds_of, help="Only agents seen this lately: 90m, 2h, 3d."
    ),
]
Retired = Annotated[bool, typer.Option("--retired", help="List the retired agents, and no others.")]
Everyone = Annotated[bool, typer.Option("--all", help="List the retired agents too, with no default limit.")]
AgentLimit = Annotated[
    int | None,
    typer.Option(
        "--limit",
        "-n",
        metavar="N",
        parser=count_of,
        help=f"List at most so many. By default {AGENTS_SHOWN}, and with --json all.",
    ),
]
Words = Annotated[
    str | None,
    typer.Option(
        "--search", metavar="WORDS", parser=text_of, help="Words of the title, the project or the name."
    ),
]
ActivityLimit = Annotated[
    int | None,
    typer.Option(
        "--limit",
        "-n",
        metavar="N",
        parser=count_of,
        help=f"List at most so many. By default {INTERVENTIONS_SHOWN}, and with --json all.",
    ),
]


def inbox(limit: Limit = 100, json: Json = False, db: Db = None, config: Config = None) -> None:
    """List what needs a person, each with why and with its command.

    Examples:
      dialectic inbox
      dialectic inbox --json | jq -r '.[].operator_command'
    """
    from dialectic_mcp.cli.pages.inbox import show_inbox
    from dialectic_mcp.cli.pages.layout import Page
    from dialectic_mcp.project import controls
    from dialectic_mcp.service.views.inbox import as_of_now

    with open_service(db, config) as service:
        found, has_more = as_of_now(service, limit)
    if json:
        print_json(found)
    elif found:
        show_inbox(Page(), found)
    else:
        print("Nothing needs you.")
    for line in controls.switched_off():
        print(line, file=sys.stderr if json else sys.stdout)
    if has_more:
        note(f"There are more than the {limit:,} shown. Raise --limit to see the rest.")


def activity(
    since: Since = None, limit: ActivityLimit = None, json: Json = False, db: Db = None, config: Config = None
) -> None:
    """List what was held, sent back, paused, reviewed and copied, newest first, with what came of it.

    Examples:
      dialectic activity --since 7d
      dialectic activity --json | jq '.[] | select(.kind == "hold")'
    """
    from dialectic_mcp.cli.pages.activity import show_activity
    from dialectic_mcp.cli.pages.layout import Page
    from dialectic_mcp.service.views.activity import listed
    from dialectic_mcp.service.views.copies import of_losses
    from dialectic_mcp.undo.copies import Copies

    # A program finds the copies with `undo --json`.
    copied = [] if json else of_losses(Copies.of_user())
    if limit is None and not json:
        limit = INTERVENTIONS_SHOWN
    with open_service(db, config) as service:
        found = service.read(listed, since, limit and limit + 1, copied=copied)
    if json:
        print_json([each.model_dump(exclude_none=True) | {"folder": each.folder} for each in found[:limit]])
    elif found:
        show_activity(Page(), found[:limit])
    else:
        print(
            "Nothing has needed an intervention." if since is None else "Nothing needed an intervention then."
        )
    if limit and len(found) > limit:
        note(f"There are more than the {limit:,} shown. Raise --limit to see older ones.")


def sessions(
    agent: Agent = None,
    phase: Phase = None,
    outcome: OutcomeOption = None,
    since: Since = None,
    status: StatusOption = "all",
    limit: Limit = 50,
    json: Json = False,
    db: Db = None,
    config: Config = None,
) -> None:
    """List reviews, newest first.

    Examples:
      dialectic sessions --status open
      dialectic sessions --agent builder --outcome block --since 3d
    """
    from dialectic_mcp.cli.pages.layout import Page
    from dialectic_mcp.cli.pages.reviews import show_list
    from dialectic_mcp.service.views import reviews

    with open_service(db, config) as service:
        found = service.read(
            reviews.listed, limit + 1, status=status, agent=agent, phase=phase, outcome=outcome, age=since
        )
    if json:
        print_json(found[:limit])
    elif found:
        show_list(Page(), found[:limit])
    elif agent or phase or outcome or since is not None or status != "all":
        note("No review matches.")
    else:
        note("No review yet.")
    if len(found) > limit:
        note(f"There are more than the {limit:,} shown. Raise --limit to see older ones.")


def show(session_id: ReviewId, json: Json = False, db: Db = None, config: Config = None) -> None:
    """Read a review as a conversation, with its outcome and follow-up.

    Examples:
      dialectic show c41f
      dialectic show c41f --json | jq .transcript
    """
    from dialectic_mcp.cli.pages.layout import Page
    from dialectic_mcp.cli.pages.reviews import show_review
    from dialectic_mcp.service.views import reviews

    with open_service(db, config) as service:
        review = reviews.as_of_now(service, session_id)
    if json:
        print_json(review.session)
    else:
        show_review(Page(), review)


def agents(
    status: AgentStatus = None,
    name: NamePattern = None,
    search: Words = None,
    since: SeenSince = None,
    retired: Retired = False,
    everyone: Everyone = False,
    limit: AgentLimit = None,
    json: Json = False,
    db: Db = None,
    config: Config = None,
) -> None:
    """List agents and conversations with their title, directory and last activity, the latest first.

    Examples:
      dialectic agents --status paused
      dialectic agents --name 'claude-code-*' --since 3d
      dialectic agents --search 'shop refunds'
      dialectic agents --json | jq -r '.[].agent'
    """
    from dialectic_mcp.cli.pages.agents import show_list
    from dialectic_mcp.cli.pages.layout import Page
    from dialectic_mcp.service.views.agents import Wanted, count, listed

    wanted = Wanted(status, name, since, retired, search)
    if everyone and not retired:
        wanted = replace(wanted, retired=None)
    if limit is None and not (json or everyone):
        limit = AGENTS_SHOWN
    with open_service(db, config) as service:
        found = service.read(listed, wanted, limit)
        left_out = service.read(count, wanted) - len(found) if len(found) == limit else 0
        hidden = 0 if found or json else service.read(count, replace(wanted, retired=True))
    if json:
        print_json(found)
    elif found:
        show_list(Page(), found)
    elif hidden:
        note(f"Only retired agents match: {hidden:,}. Add --retired to see them.")
    elif status or name or search or since is not None or retired:
        note("No agent matches.")
    else:
        note("No agent has called yet. `dialectic install HOST` connects one.")
    if left_out > 0:
        note(f"{left_out:,} more left out, after the {limit:,} shown. Raise --limit, or add a filter.")


def agent(name: Name, json: Json = False, db: Db = None, config: Config = None) -> None:
    """Show an agent's metrics over time, its terms and how it kept them.

    Examples:
      dialectic agent builder
      dialectic agent builder --json | jq .metrics
    """
    from dialectic_mcp.cli.pages.agents import show_agent
    from dialectic_mcp.cli.pages.layout import Page
    from dialectic_mcp.service.views import agent_detail

    with open_service(db, config) as service:
        found = service.read(agent_detail.by_name, name)
    if json:
        print_json(found)
    else:
        show_agent(Page(), found)


def stats(since: Since = None, json: Json = False, db: Db = None, config: Config = None) -> None:
    """Count interventions and outcomes, and show whose terms held and whose defects were fixed.

    Examples:
      dialectic stats
      dialectic stats --since 7d --json
    """
    from dialectic_mcp.cli.pages.layout import Page
    from dialectic_mcp.cli.pages.stats import show_stats
    from dialectic_mcp.service.views.stats import stats as count_up

    with open_service(db, config) as service, console(stderr=True).status("Counting"):
        figures = service.read(count_up, since)
    if json:
        print_json(figures)
    else:
        show_stats(Page(), figures)
