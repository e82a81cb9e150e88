"""Choosing the model that reviews."""

import math
import os
import shutil
import sys
from typing import TYPE_CHECKING, Annotated

import typer

from dialectic_mcp.cli.common import Config, note, plain
from dialectic_mcp.rules.errors import Refusal

if TYPE_CHECKING:
    from dialectic_mcp.settings import ReviewerTable

SHOWN_REASONING = 300

Choice = Annotated[
    str,
    typer.Argument(metavar="REVIEWER", help="claude, codex, gemini, or an OpenAI-compatible endpoint's URL."),
]
Model = Annotated[
    str | None, typer.Option("--model", metavar="NAME", help="Needed for a URL. Default: the CLI's own.")
]
KeyVariable = Annotated[
    str | None, typer.Option("--api-key-env", metavar="NAME", help="The variable that holds a URL's API key.")
]
Timeout = Annotated[
    float | None, typer.Option("--timeout", metavar="SECONDS", help="How long one answer may take.")
]
MayApprove = Annotated[
    bool, typer.Option("--may-approve", help="Let its assent approve a held action, with no word from you.")
]


def reviewer(
    choice: Choice,
    model: Model = None,
    api_key_env: KeyVariable = None,
    timeout: Timeout = None,
    may_approve: MayApprove = False,
    config: Config = None,
) -> None:
    """Try a model on a sample review, and make it the reviewer if it works.

    Example: dialectic reviewer claude --model sonnet
    """
    from dialectic_mcp.install import reviewer as choosing
    from dialectic_mcp.machine.location import full_path
    from dialectic_mcp.settings import default_config

    keys = choosing.keys_for(choice, model, api_key_env)
    keys |= {"excerpts": True, "code": True}
    if may_approve:
        keys["may_approve"] = True
    if timeout is not None:
        if not 0 < timeout < math.inf:
            raise Refusal("invalid_argument", "--timeout takes a number of seconds above 0.")
        keys["timeout"] = timeout
    named = config or os.environ.get("DIALECTIC_CONFIG")
    path = full_path(named) if named else default_config()

    _try(choosing.preview(path, keys))
    changed, backup = choosing.save(path, keys)

    print(plain(f"Saved in {path}." if changed else f"{path} has this reviewer already."))
    if backup:
        print(plain(f"The file as it was: {backup}"))
    print(
        "It sets [reviewer] excerpts = true: the model sees an agent's commands and errors and the start of "
        "your request, with secrets masked. Set it to false to keep them from the model."
    )
    reads = "reads a copy of the project" if "cli" in keys else "is sent the diff and the changed files"
    print(
        f"It sets [reviewer] code = true: to review changes, the model {reads}, without ignored files, "
        ".env or keys. Set it to false to keep your code from the model."
    )
    if may_approve:
        print("It sets may_approve = true: the model can approve a held action, and you are not asked.")
    else:
        print("Its assent to a held action goes to you. With --may-approve it would approve alone.")
    if api_key_env:
        print(f"The key is not stored. Set {api_key_env} wherever a host starts the server.")
    if path != default_config():
        print("Only a server that is given this file with --config or DIALECTIC_CONFIG uses it.")
    if changed:
        print("Running servers keep their old settings. Restart them, or the hosts that started them.")


def offer(config: str | None) -> None:
    """Ask a person at a terminal whether an agent CLI that is installed should review. The default is no."""
    from dialectic_mcp.reviewers.clis.running import CLIS

    found = [name for name in CLIS if shutil.which(name)]
    if not (found and sys.stdin.isatty() and sys.stdout.isatty()):
        return
    print(
        "\nAn agent CLI can review changes and plans, on your login. Its model then sees your code and commands."
    )
    try:
        said = (
            input(f"Which should review? Type {' or '.join(found)}, or press Enter for none: ")
            .strip()
            .lower()
        )
    except EOFError:
        said = ""
    choice = found[0] if said in ("y", "yes") and len(found) == 1 else said
    if choice not in found:
        print("No reviewer was set up. `dialectic reviewer` does that at any time.")
        return
    try:
        reviewer(choice, config=config)
    except Refusal as refusal:
        note(f"The host is connected, but {choice} could not review: {refusal}")


def _try(table: "ReviewerTable") -> None:
    """Run the sample review and print the verdict, or refuse with the cause of its failure."""
    from dialectic_mcp.reviewers import calls, one_round
    from dialectic_mcp.rules.clipping import clipped

    note(f"Trying {table.name} on a sample review, for up to {table.timeout:g} seconds an answer.")
    try:
        answer = one_round.of_sample(table)
    except calls.ModelFailure as failure:
        raise calls.as_refusal(table, failure, "Nothing was saved.") from None
    reasoning = clipped(" ".join((answer.reasoning or answer.analysis).split()), SHOWN_REASONING)
    print(plain(f"It works. Its verdict on the sample was {answer.verdict}: {reasoning}"))
