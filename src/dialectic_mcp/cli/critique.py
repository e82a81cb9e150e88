"""Having the model review changes or a document once, for a person or CI."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dialectic_mcp.cli.common import Config, Db, Json, note, plain, print_json
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.review.limits import LONGEST_DOCUMENT

if TYPE_CHECKING:
    from dialectic_mcp.rules.review.frozen import Frozen
    from dialectic_mcp.service.replies import ConcernView, SessionReply

File = Annotated[
    Path | None, typer.Argument(metavar="[FILE]", help="A document to review, in place of the changes.")
]
Base = Annotated[
    str | None, typer.Option("--base", metavar="REV", help="Review all since this revision. Default: HEAD.")
]
Purpose = Annotated[
    str | None, typer.Option("--purpose", metavar="TEXT", help="What the work is meant to do.")
]
_SEVERITIES = ("critical", "major", "minor")


def critique(
    file: File = None,
    base: Base = None,
    purpose: Purpose = None,
    as_json: Json = False,
    db: Db = None,
    config: Config = None,
) -> None:
    """Have the model review your changes, or a document. Exits with 1 if anything blocks or the review fails.

    It needs no server, and records nothing. Example: dialectic critique --base main
    """
    from dialectic_mcp.reviewers import calls, one_round
    from dialectic_mcp.settings import load_settings

    if file and base:
        raise Refusal("invalid_argument", "give FILE for a document, or --base for changes, but not both.")
    reviewer = load_settings(db=db, config=config).reviewer
    if not reviewer.configured:
        raise Refusal("bad_config", "no model is set up. Choose one with `dialectic reviewer`.")
    if not (file or reviewer.code):
        raise Refusal(
            "bad_config",
            "the model may not see code. Set [reviewer] code = true, or run `dialectic reviewer`.",
        )
    work = _freeze(file, base or "HEAD")
    if work.root is not None and not work.files:
        raise Refusal(
            "invalid_argument",
            f"nothing has changed since {base or 'HEAD'}. For commits, give --base the branch that they began from.",
        )
    note(f"{reviewer.name} is reviewing, for up to {reviewer.work_timeout:g} seconds an answer.")
    try:
        review = one_round.of_work(reviewer, work, purpose)
    except calls.ModelFailure as failure:
        raise calls.as_refusal(reviewer, failure, "That is no verdict.") from None
    if as_json:
        print_json(review)
    else:
        _print(review, file)
    if _blocks(review):
        raise typer.Exit(1)


def _freeze(file: Path | None, base: str) -> "Frozen":
    from dialectic_mcp.rules.review import frozen
    from dialectic_mcp.worktree import changes

    if file is None:
        return changes.freeze(str(Path.cwd()), base)
    if frozen.is_secret(file.name):
        raise Refusal("invalid_argument", f"{file} is a file of secrets by its name, so no model is sent it.")
    try:
        with file.open(encoding="utf-8-sig") as opened:
            text = opened.read(LONGEST_DOCUMENT + 1)
    except OSError as error:
        raise Refusal("not_found", f"{file} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise Refusal("invalid_argument", f"{file} is not UTF-8 text. Save it as UTF-8.") from None
    if not text.strip():
        raise Refusal("invalid_argument", f"{file} is empty.")
    return frozen.of_document(text, keep_lines=True)


def _blocks(review: "SessionReply") -> bool:
    """Say whether the model withholds its approval. Conditions that come with an agreement block nothing."""
    agrees = any(each.get("role") == "reviewer" and each.get("agrees") for each in review.transcript)
    return not agrees or any(each.open for each in review.concerns)


def _print(review: "SessionReply", file: Path | None) -> None:
    """Print a line for each concern, and the rest on stderr, so that an editor can read the output."""
    for each in sorted(review.concerns, key=lambda each: _SEVERITIES.index(each.severity or "major")):
        print(plain(" ".join(f"{_place(each, file)}: {each.severity}: {each.text}".split())))
    for name in (review.subject.not_shown if review.subject else None) or ():
        note(f"Not shown to the model: {name}")
    for term in review.conditions:
        note(f"It asks for: {term.text}")
    said = [each["reasoning"] for each in review.transcript if each.get("role") == "reviewer"]
    note(f"{'Not approved' if _blocks(review) else 'Nothing blocks'}. {said[-1]}")


def _place(concern: "ConcernView", file: Path | None) -> str:
    return f"{file or concern.path or '.'}:{concern.line or 1}"
