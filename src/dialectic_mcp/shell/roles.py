"""What a simple command is for, as far as its words tell."""

import re
from typing import Literal

from dialectic_mcp.shell.commands import Command
from dialectic_mcp.shell.wrappers import GIT_OPTIONS, skip_options

# "glue" does no work of its own. A "question" is a read that says no by exit code 1.
Role = Literal["test", "run", "edit", "wait", "question", "read", "glue"]

_PROGRAMS: dict[Role, str] = {
    "test": "pytest py.test unittest nose2 tox nox doctest jest vitest mocha ava jasmine karma rspec phpunit "
    "pest ctest bats prove gotestsum",
    "edit": "tee cp mv rm rmdir mkdir touch ln chmod chown patch truncate "
    "git:apply git:mv git:rm git:restore",
    "wait": "sleep wait",
    "question": "grep egrep fgrep zgrep rg ag ack pgrep pidof lsof which type command diff cmp test [ [[ "
    "git:grep git:diff git:check-ignore",
    "read": "cat head tail less more ls tree find fd wc stat file du df pwd sed awk cut sort uniq tr nl jq "
    "yq ps env printenv date whoami id uname realpath readlink basename dirname xxd od strings column tac "
    "git:status git:log git:show git:blame git:ls-files git:rev-parse git:describe git:shortlog",
    "glue": "cd pushd popd echo printf true : set export unset exit activate "
    "for done fi esac } continue break",
}
_ROLES = {name: role for role, names in _PROGRAMS.items() for name in names.split()}
_TASK_RUNNERS = "npm pnpm yarn bun deno cargo go dotnet make gmake just task mvn mvnw gradle gradlew sbt "
_TASK_RUNNERS += (
    "rake rails mix swift zig bazel meson ninja composer flutter dart stack cabal hatch playwright "
)
_TASK_RUNNERS += "manage.py django django-admin setup.py"
_RUNNERS = frozenset(_TASK_RUNNERS.split())
_RUNNER_OPTIONS = frozenset(
    {"-C", "-f", "-w", "-pl", "--prefix", "--workspace", "--filter", "--cwd", "--dir", "--manifest-path"}
)
# These take a list of goals; the others take one, and then its arguments.
_MANY_GOALS = frozenset({"make", "gmake", "mvn", "mvnw", "gradle", "gradlew", "sbt", "rake", "ninja"})
_TEST_GOAL = re.compile(
    r"(?:[\w:-]*:)?(?:tests?|nextest|spec|jest|vitest|mocha)(?:[:_-][\w:-]*)?|(?:unit|e2e)[-_]?tests?"
)
_TEST_SCRIPT = re.compile(r"(?:run[-_]?)?tests?(?:\.(?:sh|py))?|test_\w+\.py|\w+_test\.py")
_RUNS_NO_TEST = re.compile(
    r"--(?:help|version|collect-?only|co|fixtures|markers|setup-plan|no-run|dry-run|list[\w-]*|notest)"
    r"|-h|-list|-D(?:skipTests|maven\.test\.skip).*"
)


def role(command: Command) -> Role:
    name, argv = _name(command), command.argv
    if command.delegates:
        return "glue"
    if _runs_tests(command):
        return "run" if _lists_only(command) else "test"
    found = _ROLES.get(name, "run") if name else "glue"
    if name in ("sed", "perl") and any(re.match(r"-[Enprz0]*+i|--in-place", word) for word in argv):
        return "edit"
    if name == "find" and "-delete" in argv:
        return "edit"
    return "edit" if found in ("read", "question", "glue") and writes(command) else found


def known_name(command: Command) -> str | None:
    """The program's name if it is one of those listed here, so that it tells nothing private."""
    name = _name(command)
    return name.replace(":", " ") if name in _ROLES or name in _RUNNERS else None


def _name(command: Command) -> str:
    if command.program != "git":
        return command.program
    argv = command.argv
    at = skip_options(argv, 1, GIT_OPTIONS)
    return ":".join(["git", *argv[at : at + 1]])


def _runs_tests(command: Command) -> bool:
    name, argv = command.program, command.argv
    if name in _RUNNERS:
        goals = [word for word in argv[skip_options(argv, 1, _RUNNER_OPTIONS) :] if word[:1] not in "-+"]
        goals = goals[1:] if goals[:1] in (["run"], ["run-script"]) and name not in ("go", "cargo") else goals
        many = name in _MANY_GOALS
        named = [goal for goal in (goals if many else goals[:1]) if len(goal) < 80]
        return any(_TEST_GOAL.fullmatch(goal) or (many and goal in ("check", "verify")) for goal in named)
    if name == "node":
        return "--test" in argv
    # The shell's own `test` asks a question; ./test is a script.
    script = name.endswith((".py", ".sh")) or (bool(argv) and "/" in argv[0] and "/usr/" not in argv[0])
    return _ROLES.get(name) == "test" or (script and len(name) < 200 and bool(_TEST_SCRIPT.fullmatch(name)))


def _lists_only(command: Command) -> bool:
    rehearsal = command.program in ("make", "gmake") and "-n" in command.argv
    return rehearsal or any(_RUNS_NO_TEST.fullmatch(word) for word in command.argv)


def writes(command: Command) -> bool:
    """Whether it sends output to a file."""
    return any(
        ">" in operator and not operator.endswith("&") and not target.startswith("/dev/")
        for operator, target in command.redirects
    )
