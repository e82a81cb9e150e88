"""The commands by which the operator steps in."""

from typing import Annotated, Literal

import typer

from dialectic_mcp.cli.arguments import Conditions, Name, ReviewId, complete_condition, text_of
from dialectic_mcp.cli.common import Config, Db, Json, open_service, print_json
from dialectic_mcp.cli.reviewing import WorkVersion
from dialectic_mcp.rules.errors import Refusal

Reason = Annotated[
    str, typer.Option("--reason", "-r", metavar="TEXT", parser=text_of, help="Why. The agent can read this.")
]
Decision = Annotated[
    Literal["resume", "block"],
    typer.Argument(metavar="resume|block", case_sensitive=False, help="Let it go ahead, or refuse."),
]
ConditionId = Annotated[
    str,
    typer.Argument(
        metavar="CONDITION_ID", help="A review's id, a dot and a number.", autocompletion=complete_condition
    ),
]
SeenTerms = Annotated[
    str | None, typer.Option("--terms-id", metavar="ID", help="Resume only if these are still the terms.")
]
SeenPause = Annotated[
    str | None, typer.Option("--pause-id", metavar="ID", help="Lift only this pause, and no later one.")
]
Met = Annotated[bool | None, typer.Option("--met/--not-met", help="Whether the term was kept. Give one.")]
Note = Annotated[
    str, typer.Option("--note", metavar="TEXT", parser=text_of, help="What you checked, for the record.")
]


def decide(
    session_id: ReviewId,
    outcome: Decision,
    reason: Reason,
    condition: Conditions = None,
    terms_id: SeenTerms = None,
    work_version: WorkVersion = None,
    json: Json = False,
    db: Db = None,
    config: Config = None,
) -> None:
    """Settle an open or escalated review. A block also revokes an approval that is not used yet.

    Without --condition, a resume adopts the latest terms that still pass.

    Examples:
      dialectic decide c41f block --reason "Take a backup first"
      dialectic decide c41f resume -r "Lock released" -c "tests pass"
    """
    from dialectic_mcp.cli.pages import receipts
    from dialectic_mcp.service.operator import deciding
    from dialectic_mcp.service.views import reviews

    with open_service(db, config) as service:
        session = service.write(
            deciding.decide, session_id, outcome, reason, condition or (), terms_id, version=work_version
        )
        if json:
            print_json(session)
        else:
            receipts.decided(service.read(reviews.by_id, session.session_id))


def attest(
    condition_id: ConditionId,
    note: Note,
    met: Met = None,
    json: Json = False,
    db: Db = None,
    config: Config = None,
) -> None:
    """Judge whether an attested term was kept.

    Examples:
      dialectic attest c41f.2 --met --note "The test is in the suite"
      dialectic attest c41f.2 --not-met --note "No such test"
    """
    from dialectic_mcp.cli.pages import receipts
    from dialectic_mcp.service.reviews import attesting
    from dialectic_mcp.service.views import reviews

    if met is None:
        raise Refusal("invalid_argument", "the verdict is missing. Add --met or --not-met.")
    with open_service(db, config) as service:
        reply = service.write(attesting.attest_as_operator, condition_id, note, met=met)
        if json:
            print_json(reply)
        else:
            receipts.attested(reply, service.read(reviews.by_id, reply.session_id).author)


def pause(name: Name, reason: Reason, json: Json = False, db: Db = None, config: Config = None) -> None:
    """Hold an agent and its delegates until you resume it.

    Example:
      dialectic pause builder --reason "It is editing the wrong branch"
    """
    from dialectic_mcp.cli.pages import receipts
    from dialectic_mcp.service.operator import deciding
    from dialectic_mcp.service.views import agent_detail

    with open_service(db, config) as service:
        agent = service.read(agent_detail.by_name, service.write(deciding.pause, name, reason).name)
    if json:
        print_json(agent)
    else:
        receipts.paused(agent)


def resume(
    name: Name,
    reason: Reason,
    condition: Conditions = None,
    pause_id: SeenPause = None,
    json: Json = False,
    db: Db = None,
    config: Config = None,
) -> None:
    """Lift an agent's pause, on the terms that you give or on none.

    Examples:
      dialectic resume builder --reason "The database is back"
      dialectic resume builder -r "Try again" -c "S < 0.8 within 5 check-ins"
    """
    from dialectic_mcp.cli.pages import receipts
    from dialectic_mcp.service.operator import deciding
    from dialectic_mcp.service.views import agent_detail

    with open_service(db, config) as service:
        resumed, session = service.write(deciding.resume, name, reason, condition or (), pause_id)
        agent = service.read(agent_detail.by_name, resumed.name)
    if json:
        fields = agent.model_dump(exclude_none=True)
        if session:
            fields["session_id"] = session.session_id
        print_json(fields)
    else:
        receipts.resumed(agent, session)


def retire(name: Name, json: Json = False, db: Db = None, config: Config = None) -> None:
    """Hide an agent and those under it, and free their seats in reviews.

    It lifts no pause and decides no review. An agent that works again comes back.

    Examples:
      dialectic retire builder
      dialectic agents --retired
    """
    from dialectic_mcp.cli.pages import receipts
    from dialectic_mcp.service.operator import retiring

    with open_service(db, config) as service:
        done = service.write(retiring.retire, name)
    if json:
        print_json(done)
    else:
        receipts.retired(done)
