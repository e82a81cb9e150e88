"""A project's rules, and the controls for every day: `init`, `trust`, `allow`, `off` and `on`."""

import os
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from dialectic_mcp.cli.arguments import seconds_of, text_of
from dialectic_mcp.cli.common import Config, Db, note, plain
from dialectic_mcp.machine import launcher
from dialectic_mcp.rules.errors import Refusal

if TYPE_CHECKING:
    from dialectic_mcp.project.controls import Controls
    from dialectic_mcp.project.roots import Root

LONGEST_OFF = timedelta(days=365)
_REMOTE = "the policy is its operator's, so this loosens nothing"

Pattern = Annotated[
    str, typer.Argument(metavar="PATTERN", parser=text_of, help="A glob on a command, in quotes.")
]
Everywhere = Annotated[bool, typer.Option("--everywhere", help="In every project, not only this one.")]
Remove = Annotated[bool, typer.Option("--remove", help="Take it back.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")]
Duration = Annotated[str, typer.Argument(metavar="[DURATION]", help="Such as 20m, 2h or 1d.")]


def init(db: Db = None, config: Config = None) -> None:
    """Write a commented .dialectic.toml, with terms proposed from CLAUDE.md and AGENTS.md.

    Example: dialectic init
    """
    from dialectic_mcp.project import first_file, roots
    from dialectic_mcp.rules.gate.model import PROJECT_FILE

    root = roots.here()
    file = Path(root.folder, PROJECT_FILE)
    if os.path.lexists(file):
        raise Refusal("invalid_argument", f"{file} exists already. Edit it, or delete it to start afresh.")
    proposed = first_file.proposed_in(root.folder)
    with file.open("x", encoding="utf-8") as opened:
        opened.write(first_file.text_with(proposed))
    found = f"{len(proposed)} proposed term(s), commented out" if proposed else "no terms yet"
    print(plain(f"Wrote {file}, with {found}. Edit and commit it, or delete it to take this back."))


def trust(yes: Yes = False, remove: Remove = False, db: Db = None, config: Config = None) -> None:
    """Let the allow list in this project's .dialectic.toml count, for as long as that list is unchanged.

    Example: dialectic trust
    """
    from dialectic_mcp.project import roots, rules_file

    here = roots.here()
    if remove:
        for root in roots.roots_of(str(Path.cwd()), str(Path.home())):
            _set(root, trusted=())
        print(plain(f"The allow list of {here.name} does not count. `dialectic trust` makes it count."))
        return
    if _is_only_remote(db):
        return
    listed = [(root, rules.allow) for root, rules in rules_file.in_folder(str(Path.cwd())) if rules.allow]
    if not listed:
        print(plain(f"There is nothing to trust: no .dialectic.toml in {here.folder} has an allow list."))
        return
    root, patterns = listed[0]
    print(plain(f"{root.file} exempts these commands from the built-in rules:"))
    for pattern in patterns:
        print(plain(f"  {' '.join(pattern.split())}"))
    if not yes:
        typer.confirm("Trust this list?", abort=True)
    _set(root, trusted=patterns)
    print("Trusted, until that list changes. `dialectic trust --remove` takes it back.")


def allow(
    pattern: Pattern,
    everywhere: Everywhere = False,
    remove: Remove = False,
    db: Db = None,
    config: Config = None,
) -> None:
    """Exempt a command from the built-in rules in this project. Terms and high_stakes lists still hold.

    Examples:
      dialectic allow 'docker compose down*'
      dialectic allow 'pkill node' --everywhere
    """
    from dialectic_mcp.install import allowing
    from dialectic_mcp.machine.location import full_path
    from dialectic_mcp.project import roots
    from dialectic_mcp.rules.gate.patterns import never_matches
    from dialectic_mcp.settings import default_config

    if not remove and (why := never_matches(pattern)):
        raise Refusal("invalid_argument", f"that pattern can never match: {why}.")
    if not remove and _is_only_remote(db):
        return
    words = ["dialectic", "allow", pattern]
    if everywhere:
        named = config or os.environ.get("DIALECTIC_CONFIG")
        path = full_path(named) if named else default_config()
        allowing.save(path, lambda listed: _changed(listed, pattern, remove))
        where = f"every project, by {path}"
        words += ["--everywhere", *(["--config", str(path)] if named else [])]
    else:
        root = roots.here()
        _set(root, allow=_changed(_controls_of(root).allow, pattern, remove))
        where = root.name
    done, back = ("No longer allowed", words) if remove else ("Allowed", [*words, "--remove"])
    caveat = "" if remove else _still_held(pattern, config)
    print(plain(f"{done} in {where}: {pattern}.{caveat} To take that back: {launcher.line(back)}"))


def off(duration: Duration = "1h", db: Db = None, config: Config = None) -> None:
    """Stop interruptions in this project for a while. Steps are still recorded, and work is still copied.

    Your own pause, the operator's commands and Dialectic's own files stay held.

    Example: dialectic off 20m
    """
    from dialectic_mcp.project import controls, roots

    seconds = seconds_of(duration)
    if not 0 < seconds <= LONGEST_OFF.total_seconds():
        raise Refusal("invalid_argument", f"give a duration above 0, and of at most {LONGEST_OFF.days} days.")
    if _is_only_remote(db):
        return
    root, until = roots.here(), datetime.now(UTC) + timedelta(seconds=seconds)
    _set(root, off_until=until)
    when = controls.clock_time(until)
    print(plain(f"Interruptions are off in {root.name} until {when}. `dialectic on` restarts them."))


def on(db: Db = None, config: Config = None) -> None:
    """Restart interruptions in this project, after `dialectic off`.

    Example: dialectic on
    """
    from dialectic_mcp.project import controls, roots
    from dialectic_mcp.rules.shell.places import within

    root = roots.here()
    # A project that is off covers those inside it.
    for name in controls.read(controls.file_beside()):
        if within(root.name, name) or within(root.folder, name):
            _set(roots.Root(name, name), off_until=None)
    print(plain(f"Interruptions are on in {root.name}. `dialectic off` stops them for an hour."))


def _still_held(pattern: str, config: str | None) -> str:
    """Say what goes on holding the plainest command that a pattern matches, if anything does."""
    from dialectic_mcp.project.bearing import Projects
    from dialectic_mcp.rules.decision import is_listed
    from dialectic_mcp.rules.observation.actions import Shell, ToolCall
    from dialectic_mcp.settings import load_settings

    folder, plainest = str(Path.cwd()), pattern.replace("*", "")
    action = (
        ToolCall(plainest, folder=folder) if plainest.startswith("mcp__") else Shell(plainest, folder=folder)
    )
    projects = Projects(home=str(Path.home()))
    if term := projects.term_against(action):
        return f' It is still denied by the term "{term.rule}", until you take that out of {term.path}.'
    lists = {root.file: rules.high_stakes for root, rules in projects.around(folder)}
    with suppress(Refusal):
        lists["your config"] = load_settings(config=config).gate.high_stakes
    for file, patterns in lists.items():
        if pattern in patterns or is_listed(action, patterns):
            return f" It is still held by high_stakes, until you take it out of that list in {file}."
    return ""


def _changed(listed: tuple[str, ...], pattern: str, remove: bool) -> tuple[str, ...]:
    if remove and pattern not in listed:
        raise Refusal("not_found", f"that pattern is not among those allowed there: {list(listed)}.")
    if remove:
        return tuple(each for each in listed if each != pattern)
    return tuple(dict.fromkeys((*listed, pattern)))


def _controls_of(root: "Root") -> "Controls":
    from dialectic_mcp.project import controls

    return controls.read(controls.file_beside()).get(root.name, controls.Controls())


def _set(root: "Root", **changes: Any) -> None:
    from dialectic_mcp.project import controls

    controls.save(controls.file_beside(), root.name, _controls_of(root).model_copy(update=changes))


def _is_only_remote(db: str | None) -> bool:
    """Say whether all the user's agents answer to a remote server. If any does, tell the user what that means."""
    from dialectic_mcp.hosts import all_hosts
    from dialectic_mcp.install.plans import installed_server

    is_remote = {}
    for host in all_hosts().values():
        for file in (None, *map(Path, host.project_files[:1])):
            with suppress(Refusal):
                if server := installed_server(host, file):
                    is_remote[host.name] = any(word.partition("=")[0] == "--url" for word in server.argv)
    remote = [name for name, found in is_remote.items() if found]
    if not db and (os.environ.get("DIALECTIC_URL") or (remote and all(is_remote.values()))):
        print(f"Nothing changed: with a remote server {_REMOTE}.")
        return True
    if remote:
        note(f"In {', '.join(remote)}, which uses a remote server, {_REMOTE}.")
    return False
