"""`dialectic review`: the operator takes the reviewer's seat."""

from typing import Annotated

import typer

from dialectic_mcp.cli.arguments import Conditions, ReviewId, text_of
from dialectic_mcp.cli.common import Config, Db, Json, open_service, print_json
from dialectic_mcp.rules.errors import Refusal

Reasoning = Annotated[
    str | None,
    typer.Option("--reasoning", metavar="TEXT", parser=text_of, help="What in the evidence leads you there."),
]
Concerns = Annotated[
    list[str] | None,
    typer.Option("--concern", metavar="TEXT", parser=text_of, help="An objection. Repeat it for several."),
]
Contradicts = Annotated[
    list[str] | None,
    typer.Option("--contradicts", metavar="CLAIM", help="The claim that each concern contradicts, in order."),
]
Defects = Annotated[
    list[str] | None,
    typer.Option(
        "--defect",
        metavar="PATH:LINE:TEXT",
        parser=text_of,
        help="A defect in changes, or LINE:TEXT in a document. TEXT may start with critical: or minor:.",
    ),
]
Closes = Annotated[
    list[str] | None,
    typer.Option("--close", metavar="CONCERN", help="With --disagree, a concern that is settled. Repeat it."),
]
Agrees = Annotated[
    bool | None, typer.Option("--agree/--disagree", help="Make a synthesis: resolve on the terms, or not.")
]
TermsId = Annotated[str | None, typer.Option("--terms-id", metavar="ID", help="The terms that you mean.")]
WorkVersion = Annotated[
    str | None,
    typer.Option(
        "--work-version", metavar="ID", help="Only if the work is still the version that `show` gave."
    ),
]


def review(
    session_id: ReviewId,
    reasoning: Reasoning = None,
    concern: Concerns = None,
    contradicts: Contradicts = None,
    defect: Defects = None,
    close: Closes = None,
    agree: Agrees = None,
    condition: Conditions = None,
    terms_id: TermsId = None,
    work_version: WorkVersion = None,
    json: Json = False,
    db: Db = None,
    config: Config = None,
) -> None:
    """Read the evidence and argue as the reviewer, by prompts or by flags.

    With no flags it asks. With --reasoning it files an antithesis, and with
    --agree or --disagree a synthesis. Either takes the seat.

    Examples:
      dialectic review c41f
      dialectic review c41f --reasoning "I read the log" \\
          --concern "A live job holds the lock" --contradicts claim-1
      dialectic review c41f --agree --reasoning "A green run settles it" \\
          --condition "tests pass within 5 check-ins"
      dialectic review c41f --reasoning "I traced the refund" \\
          --defect "tax.py:5: The tax is ten times too high"
    """
    from dialectic_mcp.cli.interview import interview
    from dialectic_mcp.cli.pages import receipts
    from dialectic_mcp.rules.review.moves import Antithesis, Synthesis
    from dialectic_mcp.service.operator import deciding
    from dialectic_mcp.service.views import reviews

    concerns, claims, conditions = (tuple(each or ()) for each in (concern, contradicts, condition))
    if agree is None and (conditions or terms_id):
        raise Refusal("invalid_argument", "terms belong to a synthesis. Add --agree or --disagree.")
    if agree is None and close:
        raise Refusal(
            "invalid_argument", "--close needs --disagree, to keep the rest open. --agree closes all."
        )
    if reasoning is None and (concerns or defect or claims or agree is not None):
        raise Refusal("invalid_argument", "a move needs its reasons. Add --reasoning.")
    with open_service(db, config) as service:
        if reasoning is None and not json:
            interview(service, session_id)
            return
        if reasoning is None:
            session = reviews.as_of_now(service, session_id).session
        elif agree is None:
            antithesis = Antithesis(reasoning, concerns, claims)
            session = service.write(
                deciding.argue, session_id, antithesis, defect or (), version=work_version
            )
        else:
            move = Synthesis(reasoning, agree, conditions, terms_id, tuple(close) if close else None)
            session = service.write(
                deciding.argue, session_id, move, defect or (), concerns, claims, version=work_version
            )
        if json:
            print_json(session)
        else:
            receipts.moved(service.read(reviews.by_id, session.session_id))
