"""Which host an event is from. Copilot CLI and Cursor also run the hooks that were installed for Claude Code."""

from dataclasses import replace

from dialectic_mcp.hook.options import Options
from dialectic_mcp.hosts import HOSTS, settings_files
from dialectic_mcp.hosts.host import Host, HostEvent
from dialectic_mcp.hosts.payloads import json_object


def read(options: Options, raw: bytes) -> tuple[Host, HostEvent]:
    """Choose the adapter, and parse the event. An unknown --host is reported later, in the sender's format.

    If another host runs Claude Code's entry and has one of its own as well, that one answers and this does not.
    """
    default, *others = HOSTS.values()
    named = HOSTS.get(options.host, default)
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


def guarded_files(options: Options, host: Host, event: HostEvent) -> tuple[str, ...]:
    """List the files that could hold or switch off this host's entries, and any other file that has one."""
    guarded: list[str] = []
    folders = dict.fromkeys((event.folder, event.project or host.project(options.passed) or event.folder))
    for each in HOSTS.values():
        files = dict.fromkeys(file for folder in folders for file in each.hook_files(options.passed, folder))
        if each is host:
            guarded += files
        elif event.moment == "before":
            guarded += filter(settings_files.has_our_hook, files)
    return tuple(dict.fromkeys(guarded))
