"""What a host has to say of itself: its events, its installation and its checks."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from dialectic_mcp.machine import launcher
from dialectic_mcp.machine.location import full_path
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.calls import HostCall

if TYPE_CHECKING:
    from dialectic_mcp.rules.agents.caller import Caller
    from dialectic_mcp.rules.observation.model import Answer

Variables = Mapping[str, str]
# "start" is that of a conversation, or of what follows a compaction.
# "message" is something that the agent says, in a host that does not repeat it at the end of the turn.
Moment = Literal["start", "before", "after", "request", "message", "turn_end"]


@immutable
class HostEvent:
    """One event of a host's. An empty text is a value that the event lacks."""

    # The host's own name for it, which an answer may have to repeat.
    name: str
    # None for an event that this product has no use for.
    moment: Moment | None
    conversation: str = ""
    subagent: str = ""
    folder: str = ""
    # The calls that it is about, without any that the user interrupted.
    calls: tuple[HostCall, ...] = ()
    # The user's request, or the agent's last message of its turn.
    text: str = ""
    # Why it cannot be acted on. `calls` then has the command, if that could be picked out.
    fault: str | None = None
    # The folder that the host was started in, where a call may run in another.
    project: str = ""
    # The input with which the host is to make the call: that of a call to this server, with its tag.
    new_input: Mapping[str, Any] | None = None
    # Who makes a relayed call, unless an agent is configured.
    sender: "Caller | None" = None
    # The host is in a mode that refuses a call in place of showing its prompt.
    hides_prompts: bool = False


class HookShape(NamedTuple):
    """The form of a hook's entry in a host's file. The default is Claude Code's."""

    timeout_key: str = "timeout"
    # How many units of the timeout make a second.
    per_second: int = 1
    # An event lists groups, each with a matcher and its hooks. Otherwise it lists hooks, and the file has a version.
    grouped: bool = True


class InstalledHook(NamedTuple):
    """Our hook for one event, as a host's file has it."""

    line: str
    # The number of its group among the event's, and its own number in that group.
    group: int
    number: int


class Diagnosis(NamedTuple):
    """One line of the doctor's report: what was checked, the result, and how to fix it."""

    check: str
    # Only "fail" is a fault: with "warn" everything works, though perhaps not as the user expects.
    status: Literal["ok", "warn", "fail"]
    detail: str
    fix: str | None = None


class Host(Protocol):
    """A program that runs agents. It needs a `name`, a `next_step` and a `usual_file`; all else has a default.

    Wherever a method takes `named`, that is the file given with `--file`, or None for the usual one.
    """

    name: str
    # The name that it gives itself as an MCP client.
    client: str = ""

    # Its events.

    # The events for which `install` adds the hook.
    hook_events: tuple[str, ...] = ()
    # It tells of the agent's last message in an event before the one that ends the turn.
    speaks_apart: bool = False

    def parse(self, raw: bytes) -> HostEvent:
        """Read what the host sent to its hook, as far as it can be read. Never raises."""
        return HostEvent("", None)

    def render(self, event: HostEvent, answer: "Answer") -> bytes:
        """Write what the hook prints. It never grants a permission."""
        return b""

    def recognises(self, fields: Mapping[str, Any]) -> bool:
        """Say whether an event that came through Claude Code's entry is in fact this host's."""
        return False

    def sample(self, command: str) -> bytes:
        """Make up the event before a shell command, in no conversation. `doctor` tries the hook with it."""
        return b""

    def conversation_of_call(self, meta: Mapping[str, Any]) -> str | None:
        """Return the conversation that a call to the server names in its `_meta`, if it does."""
        return None

    def conversation_of_server(self, variables: Mapping[str, str]) -> str | None:
        """Return the conversation for which this host started a server with these variables, if it did."""
        return None

    def project(self, variables: Mapping[str, str]) -> str:
        """Return the folder that the host was started in, if the hook's variables say."""
        return ""

    def hook_files(self, variables: Mapping[str, str], folder: str) -> tuple[str, ...]:
        """List the files that could hold our hook's entries, or switch them off, for an agent in this folder."""
        return ()

    def can_ask(self, variables: Mapping[str, str]) -> bool:
        """Say whether a person is there to answer a prompt, and a call runs only after their yes."""
        return False

    def call_id(self, meta: Mapping[str, Any]) -> str | None:
        """Return the id under which the hook saw this call to the server, if the call's `_meta` has it."""
        return None

    # Its installation.

    syntax: Literal["json", "jsonc", "toml"] = "json"
    # The key under which it lists servers, and what an entry needs besides `command` and `args`.
    servers_key: str = "mcpServers"
    server_fields: Mapping[str, object] = {}
    # The key under which a server's entry may ask for more variables than the host passes on.
    forwarding_key: str = ""
    # The variable that moves its own folder, if its server has to ask for that.
    folder_variable: str = ""
    # It fills in $NAME in an entry's env.
    expands_variables: bool = True
    hook_shape: HookShape = HookShape()
    # What `--file` may name in a project that has hooks of its own. The first lists its servers.
    project_files: tuple[str, ...] = ()
    # Its usual file is in the current folder, and so may be a stranger's.
    usual_file_is_in_project: bool = False
    # The item of `permissions.allow`, in the file of the hooks, that lets agents call this server unasked.
    permission: str = ""
    # Or else the fields of the server's entry that do so. The user's own values for them are kept.
    granting_fields: Mapping[str, object] = {}
    # What the user does for a change to take effect.
    next_step: str
    # What the user is told, if the host runs a new or changed hook only once they have trusted it.
    how_to_trust: str = ""

    def usual_file(self) -> Path:
        """Return the file that lists its servers unless another is named."""

    def server_file(self, named: Path | None = None) -> Path:
        """Return the file that lists the servers."""
        return full_path(named) if named else self.usual_file()

    def hooks_file(self, named: Path | None = None) -> Path | None:
        """Return the file that lists the hooks. There is none beside a file that the host does not read."""
        return None

    def private_hooks_file(self, named: Path | None = None) -> Path | None:
        """Return another file whose hooks it runs along with those of `hooks_file`, if there is one."""
        return None

    def hook_flags(self) -> list[str]:
        """Return the flags that tell `dialectic hook` whose events it gets."""
        return ["--host", self.name]

    def hook_command(self, argv: list[str]) -> dict[str, Any]:
        """Return the fields of a hook's entry that make it run `argv` on this system."""
        return {"command": launcher.line(argv)}

    def prepare(self) -> None:
        """Do what else the host needs before its server first starts."""
        return

    # Its checks.

    def server_variables(self, variables: Variables) -> Variables:
        """Return what it would pass on to a server, of the variables in the user's shell."""
        return variables

    def hook_variables(self, variables: Variables) -> Variables:
        """Return what it would pass on to a hook, of the variables in the user's shell."""
        return variables

    def runs_hooks_in_powershell(self) -> bool:
        """Say whether PowerShell reads a hook's line here."""
        return launcher.WINDOWS

    def untrusted_hooks(self, named: Path | None, hooks: Mapping[str, InstalledHook]) -> list[str]:
        """List the events whose hook it would skip, going by its record of what the user has trusted."""
        return []

    def check_hooks(self, named: Path | None, hooks: Mapping[str, InstalledHook]) -> Diagnosis | None:
        """Say what keeps it from running these hooks in the current folder, or may."""
        return None

    def check_database(self, file: Path) -> Iterator[Diagnosis]:
        """Say what keeps its server from using this SQLite file."""
        return iter(())

    def check_prompt(self, named: Path | None) -> Iterator[Diagnosis]:
        """Warn of whatever could answer its approval prompt in the user's place."""
        return iter(())


_BASIC_VARIABLES = frozenset(
    "HOME LOGNAME PATH SHELL USER LANG LC_ALL TERM TMPDIR TZ "
    "APPDATA HOMEDRIVE HOMEPATH LOCALAPPDATA PATHEXT PROGRAMFILES SYSTEMDRIVE SYSTEMROOT TEMP TMP USERNAME "
    "USERPROFILE".split()
)


def only_basic_variables(variables: Variables) -> Variables:
    """Return the variables that a host with a short list passes on."""
    return {name: value for name, value in variables.items() if name.upper() in _BASIC_VARIABLES}


def without_our_variables(variables: Variables) -> Variables:
    """Return the variables of an editor, which is seldom started from the shell that has this product's."""
    return {name: value for name, value in variables.items() if not name.startswith("DIALECTIC_")}


def folder_from(variable: str, default: Path) -> Path:
    """Return the folder that an environment variable names, or else the default."""
    return full_path(os.environ.get(variable) or default)
