"""Which commands are checks, as far as their words tell: tests, a build, a type checker or a linter."""

import re
from typing import Literal

from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell.arguments import Arguments
from dialectic_mcp.rules.shell.commands import Command
from dialectic_mcp.rules.shell.wrappers import skip_options

Subject = Literal["tests", "build", "types", "lint"]

_TOOLS: dict[Subject, str] = {
    "tests": "pytest py.test unittest nose2 tox nox doctest jest vitest mocha ava jasmine karma rspec phpunit "
    "pest ctest bats prove gotestsum",
    "build": "gcc g++ cc c++ clang clang++ rustc javac kotlinc webpack rollup esbuild tsup msbuild xcodebuild",
    "types": "mypy pyright basedpyright pyre ty tsc vue-tsc tsgo svelte-check phpstan psalm",
    "lint": "ruff flake8 pylint eslint biome oxlint stylelint golangci-lint staticcheck rubocop shellcheck "
    "hadolint phpcs ktlint pre-commit",
}
_SUBJECTS = {name: subject for subject, names in _TOOLS.items() for name in names.split()}
# Programs that are told what to do by a goal, as in `cargo test` or `mise run lint`.
RUNNERS = frozenset(
    "npm pnpm yarn bun deno cargo go dotnet make gmake just task mvn mvnw gradle gradlew sbt rake rails mix "
    "swift zig bazel meson ninja composer flutter dart stack cabal hatch playwright manage.py django "
    "django-admin setup.py mise turbo nx lerna vite next poe invoke".split()
)
_RUNNER_OPTIONS = frozenset(
    "-C -f -F -w -pl --prefix --workspace --filter --cwd --dir --manifest-path".split()
)
# These take a list of goals; the others take one, and then its arguments.
_MANY_GOALS = frozenset("make gmake mvn mvnw gradle gradlew sbt rake ninja turbo".split())
# A goal may have a scope before it and a variant after it, as in `:app:test` and `test:unit`.
_GOAL = r"(?:[\w:-]*:)?(?:{})(?:[:_-][\w:-]*)?"
_GOALS: dict[Subject, re.Pattern[str]] = {
    "tests": regex(_GOAL.format(r"tests?|nextest|spec|jest|vitest|mocha|(?:unit|e2e)[-_]?tests?")),
    "types": regex(_GOAL.format(r"type-?check|check[:-]types|tsc|mypy|pyright")),
    "lint": regex(_GOAL.format(r"lint|eslint|clippy|vet")),
    "build": regex(_GOAL.format(r"build|compile|assemble")),
}
_TEST_SCRIPT = regex(r"(?:run[-_]?)?tests?(?:\.(?:sh|py|ps1))?|test_\w+\.py|\w+_test\.py")
_SKIPPING = r"-D(?:skipTests|maven\.test\.skip)(?:=true)?"
_ONLY_LISTS = regex(
    r"--(?:help|version|collect-?only|co|fixtures|markers|setup-plan|no-run|dry-run|list[\w-]*|notest)"
    rf"|-h|-list|{_SKIPPING}|--(?:show-only|show-?config|test-dry-run).*"
)
# The same, in the words of one tool.
_OWN_LISTINGS = {
    "make": "-n",
    "gmake": "-n",
    "gradle": "-m",
    "gradlew": "-m",
    "ctest": "-N",
    "tox": "-l list",
    "nox": "-l",
    "cargo": "list archive show-config",
    "vitest": "list",
    "swift": "list",
    "go": "-n",
    "dotnet": "-t",
}
_EXCLUDING = "-x --exclude-task"
_LONGEST_NAME = 80


def subjects(command: Command) -> tuple[Subject, ...]:
    """List what the command checks. One that only lists its tests or prints its help checks nothing."""
    found = _named(command)
    return () if found and only_lists(command) else found


def is_tool(program: str) -> bool:
    """Say whether the program is a test runner, a compiler, a type checker or a linter."""
    return program in _SUBJECTS


def only_lists(command: Command) -> bool:
    """Say whether the command is asked for its help, its version, a list or a rehearsal."""
    if not set(_OWN_LISTINGS.get(command.program, "").split()).isdisjoint(command.argv):
        return True
    return any(word.startswith("-") and _ONLY_LISTS.fullmatch(word) for word in command.argv)


def leaves_tests_out(command: Command) -> bool:
    """Say whether a command that could have run tests is told to run none."""
    if any(goal == "check" or _GOALS["tests"].fullmatch(goal[:_LONGEST_NAME]) for goal in _excluded(command)):
        return True
    if command.program in ("mvn", "mvnw") and any(re.fullmatch(_SKIPPING, word) for word in command.argv):
        return True
    return "tests" in _named(command) and only_lists(command)


def goals(command: Command) -> list[str]:
    """Return a runner's operands, from its first goal on."""
    argv = command.argv
    at = skip_options(argv, 1, _RUNNER_OPTIONS)
    lead = argv[at] if at < len(argv) else ""
    if lead in ("run", "run-script", "r", "exec") and command.program not in ("go", "cargo", "dotnet"):
        at = skip_options(argv, at + 1, _RUNNER_OPTIONS)
    elif lead == "workspace":
        at += 2
    excluded = _excluded(command)
    return [word for word in argv[at:] if word[:1] not in "-+" and word not in excluded]


def _excluded(command: Command) -> set[str]:
    """Return the tasks that Gradle is told to leave out."""
    if command.program not in ("gradle", "gradlew"):
        return set()
    return set(Arguments(command.argv, _EXCLUDING).values(_EXCLUDING))


def _named(command: Command) -> tuple[Subject, ...]:
    name, argv = command.program, command.argv
    if name in RUNNERS:
        return _of_runner(command)
    if name == "node":
        return ("tests",) if "--test" in argv else ()
    if name in _SUBJECTS:
        formats = argv[1:2] == ("format",) and "--check" not in argv
        return () if formats else (_SUBJECTS[name],)
    # The shell's own `test` asks a question; ./test is a script.
    script = name.endswith((".py", ".sh", ".ps1")) or (
        bool(argv) and "/" in argv[0] and "/usr/" not in argv[0]
    )
    return ("tests",) if script and len(name) < 200 and _TEST_SCRIPT.fullmatch(name) else ()


def _of_runner(command: Command) -> tuple[Subject, ...]:
    many = command.program in _MANY_GOALS
    named = goals(command) if many else goals(command)[:1]
    if not named and command.program in ("make", "gmake", "ninja"):
        return ("build",)
    found: list[Subject] = []
    for goal in named:
        if many and goal in ("check", "verify"):
            found.append("build" if "test" in _excluded(command) else "tests")
        elif _only_compiles(command, goal):
            found.append("build")
        elif (command.program, goal) == ("deno", "check"):
            found.append("types")
        elif len(goal) < _LONGEST_NAME:
            found += [subject for subject, pattern in _GOALS.items() if pattern.fullmatch(goal)][:1]
    return tuple(dict.fromkeys(found))


def _only_compiles(command: Command, goal: str) -> bool:
    if (command.program, goal) == ("go", "test"):
        return "-c" in command.argv
    return (command.program, goal) == ("cargo", "check") or goal == "test-compile"
