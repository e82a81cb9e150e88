"""`dialectic report`: the fleet or one review as an HTML file."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from dialectic_mcp.cli.arguments import complete_review
from dialectic_mcp.cli.common import Config, Db, note, open_service, plain

OneReview = Annotated[
    str | None,
    typer.Argument(
        metavar="[ID]",
        help="A review's id, or a unique start of it. Without one, the fleet.",
        autocompletion=complete_review,
    ),
]
Output = Annotated[
    str, typer.Option("--output", "-o", metavar="FILE.html", help="Where to write; - for stdout.")
]
Force = Annotated[bool, typer.Option("--force", help="Replace FILE even if its name does not end in .html.")]


def report(
    output: Output, session_id: OneReview = None, force: Force = False, db: Db = None, config: Config = None
) -> None:
    """Write one HTML file with charts, transcripts and follow-up.

    Examples:
      dialectic report -o fleet.html
      dialectic report c41f -o review.html
    """
    from dialectic_mcp.service.record.new_files import new_file
    from dialectic_mcp.service.views import reports
    from dialectic_mcp.web import report

    with open_service(db, config) as service:
        if session_id is None:
            html = report.fleet_page(service.read(reports.of_fleet), plain)
        else:
            html = report.review_page(service.read(reports.of_review, session_id), plain)
    if output == "-":
        sys.stdout.buffer.write(html.encode())
        return
    target = Path(output)
    replace = force or target.suffix.lower() in (".html", ".htm")
    with new_file(target, service.settings.db, replace=replace) as draft:
        draft.write_bytes(html.encode())
    note(f"Wrote {output}.")
