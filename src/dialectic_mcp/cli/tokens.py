"""The commands that issue, list and revoke bearer tokens."""

import sys
from typing import Annotated

import typer

from dialectic_mcp.cli.common import Config, Db, Json, open_service, plain, print_json

Name = Annotated[str, typer.Argument(metavar="NAME", help="The agent's name, or the operator's.")]
Operator = Annotated[
    bool, typer.Option("--operator", help="A person's token: it opens /console, and makes no tool call.")
]
TokenId = Annotated[
    str | None, typer.Option("--id", metavar="ID", help="Only this token, by its id in `token list`.")
]


def add(name: Name, operator: Operator = False, db: Db = None, config: Config = None) -> None:
    """Print a new token for an agent or an operator. It is shown only once; earlier ones stay valid.

    Example: TOKEN=$(dialectic token add builder)

    Example: dialectic token add dana --operator
    """
    from dialectic_mcp.service.agents import tokens
    from dialectic_mcp.service.operator import access

    with open_service(db, config, create=True) as service:
        print(service.write(access.add_token if operator else tokens.add, name))
    if sys.stdout.isatty():
        use = (
            "Sign in with it at /console" if operator else "Clients send it as `Authorization: Bearer TOKEN`"
        )
        print(f"It is shown only once. {use}.", file=sys.stderr)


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
            holder = f"{each.agent} (operator)" if each.operator else each.agent
            print(row(each.id, each.status, each.created_at, plain(holder)))
    else:
        print("No token yet. Issue one with `dialectic token add NAME`.")


def revoke(
    name: Name, token_id: TokenId = None, operator: Operator = False, db: Db = None, config: Config = None
) -> None:
    """Revoke an agent's tokens and its delegates', or an operator's, from the next request on, in every replica.

    Example: dialectic token revoke builder

    Example: dialectic token revoke builder --id c41f
    """
    from dialectic_mcp.service.operator import access

    with open_service(db, config) as service:
        done = service.write(access.revoke_tokens, name, token_id, operator=operator)
    if done.own or done.of_delegates:
        more = f", and {done.of_delegates} of its delegates" if done.of_delegates else ""
        print(f"Revoked {done.own} token{'' if done.own == 1 else 's'} of {plain(done.agent)}{more}.")
    else:
        print("Already revoked.")


group = typer.Typer(
    help="Issue, list and revoke the bearer tokens of `serve --http`.\n\nExample: dialectic token add builder",
    no_args_is_help=True,
)
group.command("add")(add)
group.command("list")(list_tokens)
group.command("revoke")(revoke)
