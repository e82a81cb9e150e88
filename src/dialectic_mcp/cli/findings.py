"""`dialectic findings`: what the agents have recorded."""

from typing import Annotated, Literal

import typer

from dialectic_mcp.cli.arguments import complete_agent, count_of
from dialectic_mcp.cli.common import Config, Db, Json, note, open_service, print_json

SHOWN = 50

Query = Annotated[
    list[str] | None, typer.Argument(metavar="WORDS", help="What to search for, or a finding's id.")
]
StatusOption = Annotated[
    Literal["current", "disputed", "superseded", "refuted"] | None,
    typer.Option(
        "--status", metavar="STATUS", case_sensitive=False, help="current, disputed, superseded or refuted."
    ),
]
Author = Annotated[
    str | None,
    typer.Option("--author", metavar="NAME", help="Only this agent's.", autocompletion=complete_agent),
]
Limit = Annotated[
    int | None,
    typer.Option(
        "--limit",
        "-n",
        metavar="N",
        parser=count_of,
        help=f"At most N. Default: {SHOWN}, or all with --json.",
    ),
]


def findings(
    query: Query = None,
    status: StatusOption = None,
    author: Author = None,
    subject: Annotated[str | None, typer.Option(metavar="TEXT", help="Only this subject.")] = None,
    tag: Annotated[str | None, typer.Option(metavar="TEXT", help="Only with this tag.")] = None,
    limit: Limit = None,
    json: Json = False,
    db: Db = None,
    config: Config = None,
) -> None:
    """List findings of every status, newest first, or search them.

    Examples:
      dialectic findings
      dialectic findings pool size --limit 5
      dialectic findings --status disputed --json
    """
    from dialectic_mcp.cli.pages.findings import show_list
    from dialectic_mcp.cli.pages.layout import Page
    from dialectic_mcp.service.findings.searching import Filters, list_findings

    filters = Filters(status, author, subject, tag)
    most = limit or (None if json else SHOWN)
    with open_service(db, config) as service:
        found = service.read(list_findings, " ".join(query or ()), filters, most and most + 1)
    if json:
        print_json(found[:most])
    elif found:
        show_list(Page(), found[:most], whole=len(found) == 1)
    else:
        note("No finding matches." if query or filters != Filters() else "No finding yet.")
    if most and len(found) > most:
        note(f"There are more than the {most:,} shown. Raise --limit, or search.")
