"""Where an event comes from: which host, which agent, and what lies around it on this machine."""

from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from dialectic_mcp.hook.options import Options
from dialectic_mcp.hosts import HOSTS, settings_files
from dialectic_mcp.hosts.host import Host, HostEvent
from dialectic_mcp.hosts.payloads import json_object
from dialectic_mcp.hosts.relayed import Relayed, lists_of_servers
from dialectic_mcp.machine.location import locate
from dialectic_mcp.rules.agents.caller import Caller
from dialectic_mcp.rules.agents.names import conversation_name, host_name
from dialectic_mcp.rules.clipping import printable
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.gate.model import OwnFiles
from dialectic_mcp.rules.masking import mask_path

if TYPE_CHECKING:
    from dialectic_mcp.hook.surroundings import Surroundings


def read(options: Options, raw: bytes) -> tuple[Host, HostEvent]:
    """Choose the adapter, and parse the event. An unknown --host is reported later, in the sender's format.

    Copilot CLI and Cursor also run Claude Code's entry. If they have one of their own as well, only that answers.
    """
    default, *others = HOSTS.values()
    named = Relayed() if options.host == Relayed.name else HOSTS.get(options.host, default)
    if named is not default:
        return named, named.parse(raw)
    fields = json_object(raw.decode("utf-8-sig", errors="replace")) or {}
    sender = next((host for host in others if host.recognises(fields)), None)
    if sender is None:
        return default, default.parse(raw)
    event = sender.parse(raw)
    files = sender.hook_files(options.passed, event.project)
    if any(settings_files.runs_our_hook(file, sender.name, event.name) for file in files):
        return sender, replace(event, moment=None, fault=None)
    return sender, event


def is_cut_short(raw: bytes) -> bool:
    """Say whether an event starts as a JSON object, but cannot be read to its end."""
    text = raw.decode("utf-8-sig", errors="replace")
    return text.lstrip().startswith("{") and json_object(text) is None


def caller_of(host: Host, event: HostEvent, agent: str | None) -> Caller:
    """Say whose event it is: the configured agent's, or else the conversation's."""
    if event.sender and agent:
        return replace(event.sender, name=agent, proof="configured", shared=False)
    if event.sender:
        return event.sender
    if not (agent or event.conversation):
        raise Refusal("invalid_argument", "the event has no session_id.")
    return Caller(
        agent or conversation_name(host.name, event.conversation),
        "configured" if agent else "host",
        client=host.name,
        cwd=printable(mask_path(event.folder[:4096])) or None,
        hook=True,
        subagent=host_name(event.subagent) if event.subagent else None,
    )


def surroundings_of(options: Options, host: Host, event: HostEvent, *, writes: bool = True) -> "Surroundings":
    """Find the home, the project and this product's own files, and whether a person is there to be asked."""
    # These load the rules and the settings, which an event that is of no use does not need.
    from dialectic_mcp.hook.surroundings import Surroundings
    from dialectic_mcp.project import controls
    from dialectic_mcp.project.bearing import Projects

    database = database_file(options)
    # A remote agent is governed by its token, as a local one is by its config.
    config = options.remote.token_file if options.remote else options.config or options.usual_config
    home, project = options.passed.get("HOME", ""), host.project(options.passed) or event.project
    controls_file = controls.file_beside(options.usual_config)
    # A remote server's policy is its operator's, so the user's controls loosen nothing there.
    loosening = None if options.remote else controls_file
    projects = Projects(options.last_seen_folder, loosening, home, project, writes=writes)
    own = OwnFiles()
    # Finding these files is much of the time for an event, and only a call that could change one needs them.
    may_change = any(call.command or call.replacement or call.asks_about for call in event.calls)
    if event.moment == "before" and may_change:
        more = (*_guarded_folders(options), str(controls_file), *projects.files_around(event.folder))
        if event.sender:
            more += lists_of_servers(event.folder)
        own = OwnFiles(config, database, _guarded_files(options, host, event), more)
    # Only with the database on this machine is the person at the prompt sure to be its operator.
    attended = bool(database) and host.can_ask(options.passed) and not event.hides_prompts
    return Surroundings(home, project, own, attended, live=True, projects=projects)


def database_file(options: Options) -> str:
    """Return the SQLite file that the options name. It is empty for any other database."""
    if options.remote:
        return ""
    if options.db.startswith("sqlite"):
        with suppress(Refusal):
            return locate(options.db).target
    return "" if "://" in options.db else options.db


def _guarded_folders(options: Options) -> tuple[str, ...]:
    """List what the data folder holds beside the database. With a remote server, the config still has `[undo]`."""
    names = ("last_seen", "copies", "contents")
    folders = tuple(f"{options.data_folder}/{name}" for name in names)
    return (*folders, options.config or options.usual_config) if options.remote else folders


def _guarded_files(options: Options, host: Host, event: HostEvent) -> tuple[str, ...]:
    """List the files that could hold or switch off this host's entries, and any other file that has one."""
    guarded: list[str] = []
    folders = dict.fromkeys((event.folder, event.project or host.project(options.passed) or event.folder))
    for each in HOSTS.values():
        files = dict.fromkeys(file for folder in folders for file in each.hook_files(options.passed, folder))
        if each is host:
            guarded += files
        else:
            guarded += filter(settings_files.has_our_hook, files)
    return tuple(dict.fromkeys(guarded))
