"""The commands that connect a host and disconnect it."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from dialectic_mcp.cli.common import AgentName, Config, Db, plain
from dialectic_mcp.cli.hook import AllowHttp, Url
from dialectic_mcp.install.catalog import CATALOG, find_host
from dialectic_mcp.rules.errors import Refusal

if TYPE_CHECKING:
    from dialectic_mcp.install.plans import Edit, Plan


def _complete_host(incomplete: str) -> list[str]:
    return [name for name in CATALOG if name.startswith(incomplete)]


HostName = Annotated[
    str, typer.Argument(metavar="HOST", help=f"One of {', '.join(CATALOG)}.", autocompletion=_complete_host)
]
File = Annotated[
    Path | None, typer.Option("--file", metavar="FILE", help="The host's config file, if not the usual one.")
]
DryRun = Annotated[bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")]


def install(
    host: HostName,
    file: File = None,
    dry_run: DryRun = False,
    url: Url = None,
    allow_http: AllowHttp = False,
    db: Db = None,
    config: Config = None,
    agent: AgentName = None,
) -> None:
    """Connect a host: add this server to its config, and the hooks if it has any.

    Example: dialectic install claude-code --file .mcp.json
    """
    from dialectic_mcp.install import codex_trust, windows
    from dialectic_mcp.install.plans import additions, plan, untrusted_hooks
    from dialectic_mcp.install.remote import chosen_server, entry_settings, flags_for, keep_token
    from dialectic_mcp.settings import load_settings

    remote = chosen_server(url, {"--db": db, "--config": config, "--agent": agent}, allow_http=allow_http)
    chosen, flags = find_host(host), flags_for(remote)
    settings = entry_settings() if remote else load_settings(db=db, agent=agent, config=config)
    if remote and not dry_run:
        print(plain(keep_token(remote)))
    shown = additions(chosen, file, settings, *flags, shown=True)
    secret = settings.db.target != str(settings.db)
    try:
        # Every file is planned before any is written, so that a bad one changes none.
        plans = [plan(edit) for edit in additions(chosen, file, settings, *flags)]
        for each in plans:
            _settle(
                each, dry_run, done="Installed the {} in", due="Would install the {} in", same="already in"
            )
    except Refusal as refusal:
        _show(shown, secret)
        remedy = "Mend that and run this again, or paste in the snippet by hand."
        raise Refusal(refusal.code, f"{refusal.message} {remedy}") from None
    if not dry_run:
        windows.share_data_folder()
    if dry_run:
        _show([edit for edit, each in zip(shown, plans, strict=True) if each.content is not None], secret)
    elif any(each.content is not None for each in plans):
        if secret:
            print("The database password is now in that configuration. Keep it out of version control.")
        print(f"{chosen.then} `dialectic doctor` checks the connection.")
    if chosen.hooks and not chosen.hooks_file(file):
        print(f"No hooks go with that file, since it is none of {chosen.name}'s own. A pause is advisory.")
    hooks_changed = chosen.name == "codex" and any(each.content is not None for each in plans[1:])
    if not dry_run and (hooks_changed or untrusted_hooks(chosen, file)):
        print(
            f"Codex skips these hooks until you trust them, and till then nothing is enforced. {codex_trust.HOW}"
        )


def uninstall(host: HostName, file: File = None, dry_run: DryRun = False) -> None:
    """Disconnect a host: remove what `install` added. The database stays.

    Example: dialectic uninstall cursor
    """
    from dialectic_mcp.install.plans import plan, removals

    chosen = find_host(host)
    try:
        plans = [plan(edit) for edit in removals(chosen, file)]
        for each in plans:
            _settle(each, dry_run, done="Removed the {} from", due="Would remove the {} from", same="not in")
    except Refusal as refusal:
        remedy = "Mend that and run this again, or delete the dialectic entries by hand."
        raise Refusal(refusal.code, f"{refusal.message} {remedy}") from None
    if not dry_run and any(each.content is not None for each in plans):
        print(chosen.then)


def _settle(plan: "Plan", dry_run: bool, *, done: str, due: str, same: str) -> None:
    """Carry out a plan, unless this is a dry run, and print the wording that fits the case."""
    what, path = plan.edit.what, plain(plan.edit.path)
    if plan.content is None:
        print(f"Nothing to change: {what} {same} {path}")
    elif dry_run:
        print(due.format(what), path)
    else:
        backup = plan.carry_out()
        print(done.format(what), path)
        if backup:
            print(f"  Backup: {plain(backup)}")


def _show(edits: "list[Edit]", secret: bool) -> None:
    for edit in edits:
        print(plain(f"\nThe {edit.what}, for {edit.path}:\n{edit.snippet()}"), end="")
    if edits and secret:
        print("\nThe database password is not shown. If you paste this, add it to the URL.")
