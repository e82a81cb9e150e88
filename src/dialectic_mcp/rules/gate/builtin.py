"""The built-in rules, applied to a shell line or to an edit."""

import posixpath
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from dialectic_mcp.rules.gate import scripts
from dialectic_mcp.rules.gate.forms import by_program, fits
from dialectic_mcp.rules.gate.harms import databases, disks, files, git, hosting, infrastructure, own_files
from dialectic_mcp.rules.gate.harms.earlier import Earlier
from dialectic_mcp.rules.gate.limits import LONGEST
from dialectic_mcp.rules.gate.long_lines import TOO_LONG, shortened
from dialectic_mcp.rules.gate.model import PROJECT_FILE, Place, Rule, Stake
from dialectic_mcp.rules.gate.patterns import matching
from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell.paths import WRITERS, changed_by
from dialectic_mcp.rules.shell.places import absolute
from dialectic_mcp.rules.shell.steps import ShellStep, steps
from dialectic_mcp.rules.shell.syntax import PROJECT_ROOT
from dialectic_mcp.rules.shell.wrappers import program_name, skip_options

_FORMS = by_program(git.FORMS, hosting.FORMS, databases.FORMS, infrastructure.FORMS, disks.FORMS)
# The rules that need more than a command's words.
_FUNCTIONS = (databases.statements, hosting.requests, disks.permissions, files.mirrors, infrastructure.stores)
# Of a line that runs more scripts, the rest are not read.
_MOST_FOLLOWED = 20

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
_HARMLESS = regex(r"--?help|--?what-?if|--?dry[-_]?run(?:=(?!none|false).*)?|--generate-cli-skeleton")
# For these, `-h` gives the host.
_HOST_OPTION = databases.CLIENTS | {"dropdb", "mysqladmin", "mariadb-admin", "pg_restore", "mongorestore"}
_KNOWN = frozenset({*_FORMS, *WRITERS, *databases.CLIENTS, *hosting.CLIENTS, "cd", "chmod", "chown", "xargs"})


def examine(
    line: str, place: Place, *, powershell: bool = False, allow: Iterable[str] = ()
) -> tuple[Stake, ...]:
    """Find what a line's words alone put at stake, with no working tree to ask."""
    stakes = every_stake(line, place, powershell=powershell, allow=allow)
    return tuple(stake for stake in stakes if stake.held in ("always", "on_loss"))


def every_stake(
    line: str, place: Place, *, powershell: bool = False, allow: Iterable[str] = ()
) -> tuple[Stake, ...]:
    """Find all that a line puts at stake. The commands that a pattern of `allow` matches are left alone."""
    stakes = _of_line(line, place, _Reading(Earlier(), tuple(allow)), powershell=powershell)
    return tuple(dict.fromkeys(each for each in stakes if each.question is None or each.question.states))


class _Reading(NamedTuple):
    earlier: Earlier
    allow: tuple[str, ...]
    # Inside a script or `git submodule foreach`, no further one is followed.
    is_inner: bool = False
    arguments: tuple[str, ...] = ()


def _of_line(line: str, place: Place, reading: _Reading, *, powershell: bool = False) -> list[Stake]:
    too_long = len(line) > LONGEST
    if too_long:
        own = [place.own.config, place.own.database, *place.own.hook_files, *place.own.folders]
        marks = [
            "/dev/",
            "/etc/",
            ".ssh/",
            "mkfs",
            "Remove-",
            PROJECT_FILE,
            *(posixpath.basename(p) for p in own if p),
        ]
        short = shortened(line, _KNOWN, marks)
        if short is None:
            return [Stake(*TOO_LONG)]
        line = short
    known = {PROJECT_ROOT: place.root, "CLAUDE_PROJECT_DIR": place.root}
    known |= {str(number): word for number, word in enumerate(reading.arguments, 1)}
    found = steps(line, place.folder, place.home, powershell=powershell, known=known)
    # Loops and braces multiply words.
    if sum(len(step.arguments) for step in found) > LONGEST // 2:
        return [Stake(*TOO_LONG)]
    earlier = reading.earlier
    stakes: list[tuple[int, Stake]] = []
    followed = _MOST_FOLLOWED if reading.is_inner or too_long else 0
    for at, step in enumerate(found):
        stakes += [(at, stake) for stake in _stakes(_launched(step), place, earlier)]
        if followed < _MOST_FOLLOWED and not _only_looks(step):
            for inner in scripts.run_by(step, found[at - 1] if at else None, place, earlier.written):
                stakes += [(at, stake) for stake in _of_inner(inner, step, place, reading)]
                followed += 1
        if step.elsewhere or too_long:
            continue
        earlier.note(step, place.home)
        # What follows `||` runs because the stash or commit failed.
        failed = (
            step.command.after == "||" and found[at + 1 : at + 2] and found[at + 1].program in ("git", "rm")
        )
        if step.program == "git" and not failed:
            earlier.note_git(step)
    allowed = matching([step.command for step in found], reading.allow) if stakes else set()
    guarded = [stake for _, stake in stakes if stake.rule in own_files.ALWAYS_GUARDED]
    return guarded + [stake for at, stake in stakes if at not in allowed]


def _of_inner(inner: scripts.Inner, step: ShellStep, place: Place, reading: _Reading) -> list[Stake]:
    """Find the stakes in a text that a step runs."""
    if inner.language == "shell":
        reading = reading._replace(is_inner=True, arguments=inner.arguments)
        stakes = _of_line(inner.text, place._replace(folder=inner.folder), reading)
    elif inner.language == "sql":
        stakes = list(
            databases.statements(step._replace(command=step.command._replace(stdin=inner.text)), place)
        )
    else:
        stakes = list(databases.literals(inner.text, step, place))
    if not inner.file:
        return stakes
    name = posixpath.basename(inner.file)[:100]
    script = "" if inner.file in reading.earlier.written else inner.file
    return [
        each._replace(why=f"{each.why} That is in {name}, which it runs.", script=script) for each in stakes
    ]


def examine_edit(path: str, before: str | None, after: str, place: Place) -> tuple[Stake, ...]:
    """Find what a file tool puts at stake by replacing `before` with `after`.

    Both may be fragments or whole files. With `before` None, `after` replaces a file that was not read.
    """
    if path.startswith("~/"):
        path = place.home + path[1:]
    return tuple(own_files.edit(absolute(path, place.folder), before, after, place))


def examine_write(path: str, place: Place) -> tuple[Stake, ...]:
    """Find the work that a file tool puts at stake by writing a whole file at an absolute path."""
    return tuple(files.overwrites([path], place))


def _stakes(step: ShellStep, place: Place, earlier: Earlier) -> Iterator[Stake]:
    if _only_looks(step):
        # Its redirections still happen.
        step = step._replace(program="", arguments=())
    changes = as_written = list(changed_by(step, place.home))
    if not step.elsewhere:
        changes = [each._replace(path=place.usual_name(each.path)) for each in as_written]
    yield from own_files.own_files(step, [*as_written, *changes], place)
    yield from files.files(step, changes, place, earlier)
    if step.program in ("git", "patch") or step.program.startswith("git-"):
        yield from git.git(step, place, earlier)
    if forms := _FORMS.get("mkfs" if step.program.startswith("mkfs.") else step.program):
        arguments = [word.lower() for word in step.arguments]
        if step.program == "adb":
            # The device's shell may be given its command as one word.
            arguments = " ".join(arguments).split()
        yield from (
            Stake(*rule) for rule, form in forms if fits(form, arguments) and _counts(rule, step, place)
        )
    for function in _FUNCTIONS:
        yield from function(step, place)


def _counts(rule: Rule, step: ShellStep, place: Place) -> bool:
    """Whether a form that fits does harm where the command runs."""
    if rule is databases.RESET:
        return not databases.is_throwaway(step, place)
    return rule is not disks.RUNTIME or step.elsewhere in ("", "host")


def _launched(step: ShellStep) -> ShellStep:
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


def _only_looks(step: ShellStep) -> bool:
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
