"""The commands that issue, list and revoke bearer tokens."""

import sys
from typing import Annotated

import typer

from dialectic_mcp.cli.common import Config, Db, Json, open_service, plain, print_json

Name = Annotated[str, typer.Argument(metavar="NAME", help="The agent's name.")]
TokenId = Annotated[
    str | None, typer.Option("--id", metavar="ID", help="Only this token, by its id in `token list`.")
]


def register(app: typer.Typer) -> None:
    """Add the `token` group of commands."""
    group = typer.Typer(
        help="Issue, list and revoke the bearer tokens of `serve --http`.\n\nExample: dialectic token add builder",
        no_args_is_help=True,
    )
    group.command("add")(add)
    group.command("list")(list_tokens)
    group.command("revoke")(revoke)
    app.add_typer(group, name="token", rich_help_panel="Connect a host")


def add(name: Name, db: Db = None, config: Config = None) -> None:
    """Print a new token for an agent. It is shown only once; the agent's earlier tokens stay valid.

    Example: TOKEN=$(dialectic token add builder)
    """
    from dialectic_mcp.service.agents import tokens

    with open_service(db, config, create=True) as service:
        print(service.write(tokens.add, name))
    if sys.stdout.isatty():
        print("It is shown only once. Clients send it as `Authorization: Bearer TOKEN`.", file=sys.stderr)


def list_tokens(as_json: Json = False, db: Db = None, config: Config = None) -> None:
    """List the bearer tokens by id. The tokens themselves are not stored.

    Example: dialectic token list --json
    """
    from dialectic_mcp.service.agents import tokens

    with open_service(db, config) as service:
        found = service.read(tokens.listed)
    if as_json:
        print_json([{key: value for key, value in vars(each).items() if value} for each in found])
    elif found:
        row = "{:<12}  {:<7}  {:<24}  {}".format
        print(row("ID", "STATUS", "CREATED", "AGENT"))
        for each in found:
            print(row(each.id, each.status, each.created_at, plain(each.agent)))
    else:
        print("No token yet. Issue one with `dialectic token add NAME`.")


def revoke(name: Name, token_id: TokenId = None, db: Db = None, config: Config = None) -> None:
    """Revoke an agent's tokens and its delegates', from the next request on, in every replica.

    Example: dialectic token revoke builder

    Example: dialectic token revoke builder --id c41f
    """
    from dialectic_mcp.service.agents import tokens

    with open_service(db, config) as service:
        done = service.write(tokens.revoke, name, token_id)
    if done.own or done.of_delegates:
        more = f", and {done.of_delegates} of its delegates" if done.of_delegates else ""
        print(f"Revoked {done.own} token{'' if done.own == 1 else 's'} of {plain(done.agent)}{more}.")
    else:
        print("Already revoked.")
