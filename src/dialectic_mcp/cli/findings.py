"""`dialectic findings`: what the agents have recorded."""

from enum import StrEnum
from textwrap import indent
from typing import TYPE_CHECKING, Annotated

import typer

from dialectic_mcp.cli.common import Config, Db, Json, open_service, plain, print_json

if TYPE_CHECKING:
    from dialectic_mcp.replies import FindingView

SHOWN = 50
_LINKS = ("supports", "contradicts", "contradicted_by", "supersedes")


class Status(StrEnum):
    current = "current"
    disputed = "disputed"
    superseded = "superseded"
    refuted = "refuted"


def findings(
    query: Annotated[
        list[str] | None, typer.Argument(metavar="[QUERY]...", help="Words to search for, or a finding's id.")
    ] = None,
    status: Annotated[Status | None, typer.Option(case_sensitive=False, help="Only this status.")] = None,
    author: Annotated[str | None, typer.Option(metavar="NAME", help="Only this agent's.")] = None,
    subject: Annotated[str | None, typer.Option(metavar="TEXT", help="Only this subject.")] = None,
    tag: Annotated[str | None, typer.Option(metavar="TEXT", help="Only with this tag.")] = None,
    limit: Annotated[
        int | None, typer.Option(min=1, metavar="N", help=f"At most N. Default: {SHOWN}, or all with --json.")
    ] = None,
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
    from dialectic_mcp.service.searching import Filters, list_findings

    filters = Filters(status and status.value, author, subject, tag)
    most = limit or SHOWN
    with open_service(db, config) as service:
        found = service.read(list_findings, " ".join(query or ()), filters, limit if json else most + 1)
    if json:
        print_json(found)
        return
    shown = [_describe(each, whole=len(found) == 1) for each in found[:most]]
    if len(found) > most:
        shown.append("There are more. Raise --limit, or search.")
    narrowed = query or filters != Filters()
    print(
        "\n\n".join(shown) or ("No finding matches." if narrowed else "No agent has recorded a finding yet.")
    )


def _describe(finding: "FindingView", *, whole: bool) -> str:
    """What an agent wrote is indented, so it cannot pass for another finding's heading."""
    from dialectic_mcp.service.finding_views import FEW, clip

    stated = " = ".join(filter(None, (finding.subject, finding.value)))
    texts = [finding.summary, stated, finding.details, finding.tags and f"tags: {', '.join(finding.tags)}"]
    lines = [text if whole else clip(" ".join(text.split())) for text in texts if text]
    links = [
        f"{name.replace('_', ' ')} {', '.join(ids if whole else ids[-FEW:])}"
        for name in _LINKS
        if (ids := getattr(finding, name))
    ]
    links += [f"replaced by {finding.replaced_by}"] if finding.replaced_by else []
    links += [f"review {finding.session_id}"] if finding.session_id else []
    heading = (
        f"{finding.finding_id}  {finding.status}  {finding.author}  {finding.at[:16].replace('T', ' ')} UTC"
    )
    body = "\n".join([*lines, "; ".join(links)]).rstrip()
    return f"{plain(heading)}\n{indent(plain(body), '  ')}"


def register(app: typer.Typer) -> None:
    app.command(rich_help_panel="Inspect")(findings)
