"""The built-in rules, applied to a shell line or to an edit."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from dialectic_mcp.rules.gate.forms import by_program, fits
from dialectic_mcp.rules.gate.harms import databases, disks, files, git, hosting, infrastructure, own_files
from dialectic_mcp.rules.gate.harms.earlier import Earlier
from dialectic_mcp.rules.gate.limits import LONGEST
from dialectic_mcp.rules.gate.long_lines import TOO_LONG, shortened
from dialectic_mcp.rules.gate.model import Place, Stake
from dialectic_mcp.rules.gate.patterns import matching
from dialectic_mcp.rules.shell.paths import WRITERS, changed_by
from dialectic_mcp.rules.shell.places import absolute
from dialectic_mcp.rules.shell.steps import Step, steps
from dialectic_mcp.rules.shell.syntax import PROJECT_ROOT
from dialectic_mcp.rules.shell.wrappers import program_name, skip_options

_FORMS = by_program(git.FORMS, hosting.FORMS, databases.FORMS, infrastructure.FORMS, disks.FORMS)
# The rules that need more than a command's words.
_FUNCTIONS = (databases.statements, hosting.requests, disks.permissions, files.mirrors)

# These run a tool of the project by its bare name, as in `pnpm prisma` and `php artisan`.
_LAUNCHERS = frozenset(
    {
        "pnpm",
        "yarn",
        "bun",
        "php",
        "node",
        "ruby",
        "sail",
        "symfony",
        "spring",
        "microk8s",
        "k3s",
        "k0s",
        "minikube",
    }
)
_LAUNCHER_OPTIONS = frozenset({"--filter", "-F", "-C", "--dir", "--cwd"})
_HARMLESS = re.compile(r"--?help|--?what-?if|--?dry[-_]?run(?:=(?!none|false).*)?|--generate-cli-skeleton")
# For these, `-h` gives the host.
_HOST_OPTION = databases.CLIENTS | {"dropdb", "mysqladmin", "mariadb-admin", "pg_restore", "mongorestore"}
_KNOWN = frozenset({*_FORMS, *WRITERS, *databases.CLIENTS, *hosting.CLIENTS, "cd", "chmod", "chown", "xargs"})


def examine(
    line: str, place: Place, *, powershell: bool = False, allow: Iterable[str] = ()
) -> tuple[Stake, ...]:
    """Find what a line puts at stake. The commands that a pattern of `allow` matches are left alone."""
    too_long = len(line) > LONGEST
    if too_long:
        own = [place.own.config, place.own.database, *place.own.hook_files]
        marks = ["/dev/", "/etc/", ".ssh/", "mkfs", "Remove-", *(posixpath.basename(p) for p in own if p)]
        short = shortened(line, _KNOWN, marks)
        if short is None:
            return (Stake(*TOO_LONG),)
        line = short
    known = {PROJECT_ROOT: place.root, "CLAUDE_PROJECT_DIR": place.root}
    found = steps(line, place.folder, place.home, powershell=powershell, known=known)
    # Loops and braces multiply words.
    if sum(len(step.arguments) for step in found) > LONGEST // 2:
        return (Stake(*TOO_LONG),)
    earlier = Earlier()
    stakes: list[tuple[int, Stake]] = []
    for at, step in enumerate(found):
        stakes += [(at, stake) for stake in _stakes(_launched(step), place, earlier)]
        # What follows `||` runs because the stash or commit failed.
        failed = (
            step.command.after == "||" and found[at + 1 : at + 2] and found[at + 1].program in ("git", "rm")
        )
        if step.program == "git" and not (step.elsewhere or failed or too_long):
            earlier.note(step)
    allowed = matching([step.command for step in found], allow) if stakes else set()
    return tuple(dict.fromkeys(stake for at, stake in stakes if at not in allowed))


def examine_edit(path: str, before: str | None, after: str, place: Place) -> tuple[Stake, ...]:
    """Find what a file tool puts at stake by replacing `before` with `after`.

    Both may be fragments or whole files. With `before` None, `after` replaces a file that was not read.
    """
    if path.startswith("~/"):
        path = place.home + path[1:]
    return tuple(own_files.edit(absolute(path, place.folder), before, after, place))


def _stakes(step: Step, place: Place, earlier: Earlier) -> Iterator[Stake]:
    if _only_looks(step):
        # Its redirections still happen.
        step = step._replace(program="", arguments=())
    changes = list(changed_by(step, place.home))
    yield from own_files.own_files(step, changes, place)
    yield from files.files(step, changes, place, earlier)
    if step.program == "git" or step.program.startswith("git-"):
        yield from git.git(step, place, earlier)
    for function in _FUNCTIONS:
        yield from function(step, place)
    if forms := _FORMS.get("mkfs" if step.program.startswith("mkfs.") else step.program):
        arguments = [word.lower() for word in step.arguments]
        for rule, form in forms:
            if fits(form, arguments) and not (
                rule is databases.RESET and databases.is_throwaway(step, place)
            ):
                yield Stake(*rule)


def _launched(step: Step) -> Step:
    """The step of the tool that a launcher starts, without a version such as `@latest`."""
    program, arguments = step.program.partition("@")[0], step.arguments
    at = 0
    while program in _LAUNCHERS and at < 8:
        at = skip_options(arguments, at, _LAUNCHER_OPTIONS)
        at += {"run": 1, "x": 1, "workspace": 2}.get("".join(arguments[at : at + 1]), 0)
        program = program_name("".join(arguments[at : at + 1])).partition("@")[0]
        at += 1
    if at and program not in _FORMS and program != "rimraf":
        return step
    return step._replace(program=program, arguments=arguments[at:])


def _only_looks(step: Step) -> bool:
    """Whether the command asks for help or for a dry run."""
    if step.arguments[:1] == ("help",) or (step.program == "aws" and step.arguments[-1:] == ("help",)):
        return step.program in _FORMS
    if step.arguments[-1:] == ("--version",):
        return True
    for word in step.arguments:
        if word == "--":
            break
        if _HARMLESS.fullmatch(word.lower()):
            return True
        if (
            word == "-h"
            and step.program in _FORMS
            and (step.program not in _HOST_OPTION or len(step.arguments) < 3)
        ):
            return True
    return False
