"""What a simple command is for, as far as its words tell."""

from typing import Literal

from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell import checks
from dialectic_mcp.rules.shell.commands import Command
from dialectic_mcp.rules.shell.wrappers import GIT_OPTIONS, skip_options

# "glue" does no work of its own. A "question" is a read that says no by exit code 1.
Role = Literal["test", "run", "edit", "sleep", "question", "read", "glue"]

# PowerShell's names are in lower case here, and match in any case.
_PROGRAMS: dict[Role, str] = {
    "edit": "tee cp mv rm rmdir mkdir touch ln chmod chown patch truncate git:apply git:mv git:rm git:restore "
    "set-content add-content out-file new-item remove-item copy-item move-item rename-item",
    "sleep": "sleep start-sleep",
    "question": "grep egrep fgrep zgrep rg ag ack pgrep pidof lsof which type command diff cmp test [ [[ "
    "git:grep git:diff git:check-ignore select-string findstr test-path",
    "read": "cat head tail less more bat zcat ls tree find fd wc stat file du df pwd sed awk cut sort uniq tr nl "
    "jq yq ps env printenv date whoami id uname realpath readlink basename dirname xxd od strings column tac "
    "git:status git:log git:show git:blame git:ls-files git:rev-parse git:describe git:shortlog "
    "get-content get-childitem get-item get-location select-object out-string dir",
    "glue": "cd pushd popd echo printf true : set export unset exit activate set-location write-host write-output "
    "for done fi esac } continue break",
}
_ROLES = {name: role for role, names in _PROGRAMS.items() for name in names.split()}
_IN_PLACE = regex(r"-[Enprz0]*+i|--in-place")

# A command whose job is to wait, as it reads without its options.
_WAITING = regex(
    r"(?:kubectl|oc)(?: \S+){0,4} (?:wait|rollout status)\b|gh run watch\b|(?:docker|podman)(?: \S+)? wait\b"
    r"|(?:aws|az|gcloud|argocd|argo|flux)(?: \S+){1,5} wait\b|wait\b|(?:\S*[-_])?(?:a?wait|poll)[-_.]"
    r"|(?:make|just|task|manage\.py|(?:npm|pnpm|yarn|bun|mise)(?: run)?) (?:\S*[-_:])?wait(?:[-_:]|$)"
    r"|pg_isready\b|inotifywait\b|redis-cli(?: \S+){0,4} ping$|mysqladmin(?: \S+){0,6} ping$"
)
_WAITING_OPTIONS = frozenset({"--watch", "--wait", "--follow", "-wait", "--live"})
_WATCHERS = frozenset(
    "gh glab kubectl oc helm docker docker-compose podman dockerize tail journalctl".split()
)

# Commands that are no edit by their role, and yet change the project's files or what it has installed.
_CHANGING = regex(
    r"git:(?:checkout|switch|stash|reset|merge|rebase|pull|cherry-pick|revert|clean|am|bisect)\b"
    r"|(?:npm|pnpm|yarn|bun|pip3?|uv(?: pip)?|poetry|conda|cargo|go(?: mod)?|bundle|gem|composer|apt|apt-get|brew)"
    r" (?:install|i|ci|add|remove|uninstall|update|upgrade|sync|get|tidy|require)\b"
    r"|(?:black|isort|rustfmt|ed|ex|sd|jscodeshift)\b|dotnet (?:add|remove|restore)\b|mix deps\.|pod install\b"
    r"|\S+(?: run)? (?:fmt|format|generate|codegen|(?:db:)?migrate|makemigrations)\b"
    r"|(?:fix|patch|codemod|rewrite)(?:[-_][\w-]*)?\.(?:py|sh)\b"
)
_WRITING_OPTIONS = frozenset({"--fix", "--write", "--update-snapshots", "--updateSnapshot"})
_WRITING_CODE = regex(
    r"""\.write(?:_text|_bytes|lines|FileSync|File)?\(|open\([^()\n]{1,200}["'][wa]b?["']"""
)


def role(command: Command) -> Role:
    """Say what the command is for. One that nothing is known of is a "run"."""
    name, argv = name_of(command), command.argv
    if command.delegates:
        return "glue"
    if "tests" in checks.subjects(command):
        return "test"
    if name in ("sed", "gsed", "perl") and any(_IN_PLACE.match(word) for word in argv):
        return "edit"
    if (name == "find" and "-delete" in argv) or (name in ("awk", "gawk") and "inplace" in argv):
        return "edit"
    found = _ROLES.get(name.lower(), "run") if name else "glue"
    return "edit" if found in ("read", "question", "glue") and writes(command) else found


def known_name(command: Command) -> str | None:
    """Return the program's name if it is one that this package lists, so that it tells nothing private."""
    name = name_of(command)
    listed = name in _ROLES or name in checks.RUNNERS or checks.is_tool(name)
    return name.replace(":", " ") if listed else None


def name_of(command: Command) -> str:
    """Return the program's name, and for git its subcommand too, as in "git:commit"."""
    if command.program != "git":
        return command.program
    argv = command.argv
    at = skip_options(argv, 1, GIT_OPTIONS)
    return ":".join(["git", *argv[at : at + 1]])


def waits(command: Command) -> bool:
    """Say whether the command's job is to wait for something else, as that of `kubectl wait` is."""
    outermost = command.shell.runner if command.shell and command.shell.runner else command
    if any(outermost.words[at : at + 1] == ("watch",) for at in outermost.starts):
        return True
    if command.program in _WATCHERS and not _WAITING_OPTIONS.isdisjoint(command.argv):
        return True
    if command.program in ("kubectl", "oc") and "-w" in command.argv:
        return True
    if command.program == "curl":
        return not {"--retry-connrefused", "--retry-all-errors"}.isdisjoint(command.argv)
    if command.program == "tail":
        return "-f" in command.argv or "-F" in command.argv
    return bool(_WAITING.match(_spelled(command).lower()))


def changes_files(command: Command) -> bool:
    """Say whether a "run" is likely to change the project: a checkout, an install, a formatter, a script."""
    if _CHANGING.match(_spelled(command)) or not _WRITING_OPTIONS.isdisjoint(command.argv):
        return "--check" not in command.argv
    if command.program in ("gofmt", "goimports"):
        return "-w" in command.argv
    inline = command.program in ("python", "node", "ruby", "bun")
    return inline and bool(_WRITING_CODE.search(" ".join([*command.argv, command.stdin])))


def writes(command: Command) -> list[str]:
    """List the files to which the command's output is sent."""
    return [
        target
        for operator, target in command.redirects
        if ">" in operator and not operator.endswith("&") and not target.startswith(("/dev/", "$null"))
    ]


def _spelled(command: Command) -> str:
    """Write the start of a command without its options."""
    operands = [word[:60] for word in command.argv[1:10] if not word.startswith("-")]
    return " ".join([name_of(command)[:100], *operands])
