"""Checking a set-up from end to end."""

from typing import Annotated

import typer

from dialectic_mcp.cli.common import Config, Db, Json, plain, print_json
from dialectic_mcp.cli.install import File, complete_host
from dialectic_mcp.hosts import all_hosts, find_host
from dialectic_mcp.hosts.host import Diagnosis
from dialectic_mcp.rules.errors import Refusal

AnyHost = Annotated[
    str | None,
    typer.Argument(
        metavar="[HOST]",
        help=f"One of {', '.join(all_hosts())}. Default: all that are connected.",
        autocompletion=complete_host,
    ),
]
_COLOURS = {"ok": "green", "warn": "yellow", "fail": "bold red"}


def doctor(
    host: AnyHost = None, file: File = None, db: Db = None, config: Config = None, as_json: Json = False
) -> None:
    """Start each host's server, check its database, config, hooks, gate and reviewer, and name each fix.

    Example: dialectic doctor claude-code --file .mcp.json
    """
    from dialectic_mcp.install.doctor import examine

    if file and not host:
        raise Refusal("invalid_argument", "--file needs a host, as in `dialectic doctor cursor --file FILE`.")
    flags = [f"{flag}={value}" for flag, value in (("--db", db), ("--config", config)) if value]
    found: list[tuple[str, Diagnosis]] = []
    for name, check in examine(find_host(host) if host else None, file, flags):
        if not as_json:
            _show(name, check)
        found.append((name, check))
    faults = sum(check.status == "fail" for _, check in found)
    if as_json:
        checks = [_as_json(name, check) for name, check in found]
        print_json({"ok": not faults, "checks": checks})
    if faults:
        raise Refusal("bad_config", f"{faults} of {len(found)} checks failed. Each names its fix.")
    if not as_json:
        print("No fault found.")


def _as_json(host: str, check: Diagnosis) -> dict[str, str]:
    return {"host": host, **{key: value for key, value in check._asdict().items() if value}}


def _show(host: str, check: Diagnosis) -> None:
    from rich.text import Text

    from dialectic_mcp.cli.common import console

    # Each host's checks start with this one.
    lines = [Text(host, style="bold")] if check.check == "host" else []
    status = (f"{check.status:<4}", _COLOURS[check.status])
    lines.append(Text.assemble("  ", status, f"  {check.check:<12}  ", plain(check.detail)))
    if check.fix:
        lines.append(Text(f"{'':8}{'fix':<12}  {plain(check.fix)}"))
    # A path or a command that was broken across lines could not be pasted.
    console().print(*lines, sep="\n", soft_wrap=True)
