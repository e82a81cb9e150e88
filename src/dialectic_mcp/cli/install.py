"""The commands that connect a host and disconnect it."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dialectic_mcp.cli import reviewer
from dialectic_mcp.cli.common import AgentName, Config, Db, plain
from dialectic_mcp.hook.options import ALLOW_HTTP, ALLOW_HTTP_HELP, FLAGS
from dialectic_mcp.hosts import all_hosts, find_host
from dialectic_mcp.rules.errors import Refusal

if TYPE_CHECKING:
    from dialectic_mcp.hosts.host import Host
    from dialectic_mcp.install.plans import FilePlan, Plan


def complete_host(incomplete: str) -> list[str]:
    return [name for name in all_hosts() if name.startswith(incomplete)]


Url = Annotated[str | None, typer.Option("--url", metavar="URL", help=FLAGS["--url"])]
AllowHttp = Annotated[bool, typer.Option(ALLOW_HTTP, help=ALLOW_HTTP_HELP)]
HostName = Annotated[
    str,
    typer.Argument(metavar="HOST", help=f"One of {', '.join(all_hosts())}.", autocompletion=complete_host),
]
File = Annotated[
    Path | None, typer.Option("--file", metavar="FILE", help="The host's config file, if not the usual one.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")]
Wrap = Annotated[
    bool | None,
    typer.Option(
        "--wrap/--no-wrap", help="In a host with no hooks: judge the calls to its other local servers."
    ),
]


def install(
    host: HostName,
    file: File = None,
    dry_run: DryRun = False,
    wrap: Wrap = None,
    url: Url = None,
    allow_http: AllowHttp = False,
    db: Db = None,
    config: Config = None,
    agent: AgentName = None,
) -> None:
    """Connect a host: add this server to its config, and the hooks if it has any.

    Example: dialectic install claude-code --file .mcp.json

    Example: dialectic install claude-desktop --wrap
    """
    from dialectic_mcp.install.plans import additions, installed_hooks, password_to_keep, plan
    from dialectic_mcp.install.remote import chosen_server, entry_settings, flags_for, keep_token
    from dialectic_mcp.machine import passwords
    from dialectic_mcp.settings import load_settings

    remote = chosen_server(url, {"--db": db, "--config": config, "--agent": agent}, allow_http=allow_http)
    chosen, flags = find_host(host), flags_for(remote)
    settings = entry_settings() if remote else load_settings(db=db, agent=agent, config=config)
    if wrap is None and not (remote or dry_run) and _user_wants_wrapping(chosen, file):
        wrap = True
    edits = additions(chosen, file, settings, *flags, wrap=wrap)
    if remote and not dry_run:
        print(plain(keep_token(remote)))
    try:
        # Every file is planned before any is written, so that a bad one changes none.
        plans = [plan(edit) for edit in edits]
        if with_password := password_to_keep(chosen, file, settings.db):
            if not dry_run:
                passwords.keep(with_password)
            verb = "would be" if dry_run else "is"
            print(
                plain(f"The database's password {verb} kept in {passwords.file()}, which only you can read.")
            )
        for each in plans:
            _settle(
                each, dry_run, done="Installed the {} in", due="Would install the {} in", same="already in"
            )
    except Refusal as refusal:
        _show(edits)
        if passwords.is_in(settings.db):
            print("\nThis has no password. If you paste it, put the password in ~/.pgpass.")
        remedy = "Mend that and run this again, or paste in the snippet by hand."
        if wrap:
            remedy += " To wrap a server by hand, put `dialectic wrap NAME --` before its command."
        raise Refusal(refusal.code, f"{refusal.message} {remedy}") from None
    if not remote:
        _tell_of_other_servers(chosen, file, wrap)
    changes = [each.edit for each in plans if each.content is not None]
    hooks_file = chosen.hooks_file(file)
    if chosen.hook_events and not hooks_file:
        print(f"No hooks go with that file, since it is none of {chosen.name}'s own. A pause is advisory.")
    if dry_run:
        _show(changes)
        return
    chosen.prepare()
    if changes:
        print(f"{chosen.next_step} `dialectic doctor` checks the connection.")
    hooks_changed = any(edit.path == hooks_file for edit in changes)
    if chosen.how_to_trust and (hooks_changed or chosen.untrusted_hooks(file, installed_hooks(chosen, file))):
        print(
            f"These hooks are skipped until you trust them, and till then nothing is enforced. {chosen.how_to_trust}"
        )
    if changes and not remote and not settings.reviewer.configured:
        reviewer.offer(config)


def uninstall(host: HostName, file: File = None, dry_run: DryRun = False) -> None:
    """Disconnect a host: remove what `install` added, and unwrap its other servers. The database stays.

    Example: dialectic uninstall cursor
    """
    from dialectic_mcp.install.plans import installed_database, is_in_use, plan, removals
    from dialectic_mcp.machine import passwords

    chosen = find_host(host)
    database = installed_database(chosen, file)
    try:
        plans = [plan(edit) for edit in removals(chosen, file)]
        for each in plans:
            _settle(each, dry_run, done="Removed the {} from", due="Would remove the {} from", same="not in")
    except Refusal as refusal:
        remedy = "Mend that and run this again, or delete the dialectic entries by hand."
        raise Refusal(refusal.code, f"{refusal.message} {remedy}") from None
    if not dry_run and database and passwords.is_kept(database) and not is_in_use(database):
        passwords.forget(database)
        print(
            "Forgot the database's password. If another project's entry needs it, run `install` there with it."
        )
    if not dry_run and any(each.content is not None for each in plans):
        print(chosen.next_step)


def _user_wants_wrapping(host: "Host", file: Path | None) -> bool:
    """On a terminal, offer to wrap the local servers that are not wrapped yet."""
    from dialectic_mcp.install.plans import other_servers

    names = []
    # The installation itself reports a file that cannot be read.
    with suppress(Refusal):
        names = [each.name for each in other_servers(host, file) if each.command and not each.relay]
    if not (names and sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        return False
    print(f"{host.name} has no hooks, so Dialectic can hold a destructive call only if it wraps that server.")
    return typer.confirm(plain(f"Wrap {', '.join(names)}?"), default=True)


def _tell_of_other_servers(host: "Host", file: Path | None, wrap: bool | None) -> None:
    """Say which of the host's other servers this installation leaves wrapped, and which not."""
    from dialectic_mcp.install.plans import other_servers

    groups: dict[str, list[str]] = {}
    for server in other_servers(host, file):
        if not server.command:
            state = "Out of reach, as no local command starts them"
        elif wrap or (server.relay and wrap is None):
            state = "Wrapped"
        else:
            state = "Not judged without --wrap"
        groups.setdefault(state, []).append(server.name)
    for state, names in groups.items():
        print(plain(f"{state}: {', '.join(names)}"))


def _settle(plan: "Plan", dry_run: bool, *, done: str, due: str, same: str) -> None:
    """Carry out a plan, unless this is a dry run, and print the wording that fits the case."""
    what, path = plan.edit.what, plain(plan.edit.path)
    backup = None if dry_run else plan.carry_out()
    if plan.content is None:
        print(f"Nothing to change: {what} {same} {path}")
        return
    print((due if dry_run else done).format(what), path)
    if backup:
        print(f"  Backup: {plain(backup)}")


def _show(edits: "list[FilePlan]") -> None:
    for edit in edits:
        print(plain(f"\nThe {edit.what}, for {edit.path}:\n{edit.snippet()}"), end="")
