"""When two commands are the same run, and which tests a command selects."""

import re
import shlex
from collections.abc import Iterable
from functools import lru_cache

from dialectic_mcp.rules.digests import short_digest
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.masking import mask_command
from dialectic_mcp.rules.observation.shell_line import ShellLine
from dialectic_mcp.rules.regexes import regex
from dialectic_mcp.rules.shell import checks
from dialectic_mcp.rules.shell.commands import Command
from dialectic_mcp.rules.shell.wrappers import ASSIGNMENT

# These change how a run is shown, or how soon a failing one stops, but not what a passing one has run.
_COSMETIC = regex(
    r"-[qvsx]+|-r[aAfEsxX]+|--(?:quiet|verbose|silent|nocapture|no-header|exitfirst|(?:no-)?colou?rs?(?:=.*)?"
    r"|(?:tb|reporter|durations|maxfail)=.*)|-count=1|--|(?:CI|NO_COLOR|FORCE_COLOR|TERM|PYTHONUNBUFFERED)=.*"
)
# Options that pick tests by name, and options that leave some out.
_BY_NAME = frozenset(
    "-k -t -g -e -run --grep --filter --testNamePattern --test-name-pattern --example --tests -Dtest".split()
)
_LEAVING_OUT = frozenset(
    "-m --deselect --ignore --ignore-glob --exclude --skip -skip --lf --last-failed --sw --changed --onlyChanged "
    "--only-failures --shard --testPathIgnorePatterns --grep-invert -short --lib --test --bin -pl".split()
)
_VALUED = frozenset(
    "-c -p -n -o -W -j -r -C -f --config --rootdir --reporter --timeout -timeout -tags -count -parallel --tb --maxfail "
    "--cov --cov-report --project --workers --maxWorkers --features --durations --color -coverprofile --prefix "
    "--junitxml --junit-xml --basetemp --log-level --log-cli-level --capture --dist --numprocesses --import-mode "
    "--cov-config --cov-fail-under --reruns --testTimeout --outputFile --pool --retries --seed --format --jobs "
    "--test-threads --target --profile --manifest-path --configuration --logger -covermode -coverpkg".split()
)
# Operands that select nothing: a runner's own verbs, and the places where all of a project's tests lie.
_EVERYTHING = frozenset("run discover . ./... ... test tests spec specs __tests__".split())
_MANY_GOALS = frozenset("make gmake mvn mvnw gradle gradlew rake turbo".split())
LONGEST_SUGGESTED = 200


@immutable
class Selection:
    """What a test command picks out. With nothing in it, it runs the full suite."""

    paths: tuple[str, ...] = ()
    names: tuple[str, ...] = ()
    leaves_out: bool = False


def key_of(command: Command) -> str:
    """Hash a command so that it is the same however it is piped, wrapped or told to report.

    Its secrets play no part: a term has them masked, and a new token does not make it another command.
    """
    assigned = [word for word in command.words[: command.starts[-1]] if ASSIGNMENT.match(word)]
    words = [*assigned, command.program, *(word.removeprefix("./") for word in command.argv[1:])]
    return _masked_digest(_joined(word for word in words if not _COSMETIC.fullmatch(word)))


# Several rules ask for the keys of one line's commands.
@lru_cache(maxsize=16)
def _masked_digest(line: str) -> str:
    # A mask needs quotes where the secret did not.
    return short_digest(mask_command(line).replace("'", ""))


def keys_in(text: str) -> frozenset[str]:
    """Hash each command of a term's line that does its work."""
    return frozenset(map(key_of, ShellLine(text).doers))


def spelled(commands: Iterable[Command]) -> str | None:
    """Write commands without their pipes and redirections, if they are short and complete without them."""
    commands = list(commands)
    text = " && ".join(_joined(each.words) for each in commands)
    computed = "$" in text or any(each.stdin for each in commands)
    return text if text and len(text) <= LONGEST_SUGGESTED and not computed and text.isprintable() else None


def _joined(words: Iterable[str]) -> str:
    """Write words as a shell line. An assignment is one only while its name stays outside the quotes."""
    quoted = []
    for word in words:
        name, _, value = word.partition("=")
        quoted.append(f"{name}={shlex.quote(value)}" if ASSIGNMENT.match(word) else shlex.quote(word))
    return " ".join(quoted)


def selection(command: Command) -> Selection:
    """Read which tests a command picks out, as far as its words show."""
    words = list(command.argv[1:])
    goal = checks.goals(command)[:1] if command.program in checks.RUNNERS else []
    paths, names, leaves_out = [], [], False
    # Before its goal, a runner's options pick packages or folders.
    if goal and goal[0] in words:
        before, words = words[: words.index(goal[0])], words[words.index(goal[0]) + 1 :]
        paths += [
            word for word in before if not word.startswith("-") and word not in ("run", "run-script", "exec")
        ]
    while words:
        option, equals, value = (word := words.pop(0)).partition("=")
        if command.program == "tox" and option == "-e":
            # An environment, which runs all the tests.
            words = words if equals else words[1:]
        elif option in _BY_NAME or option in _LEAVING_OUT or option in _VALUED:
            if not equals and words and not words[0].startswith("-"):
                value = words.pop(0)
            names += _names(option, value) if option in _BY_NAME else []
            leaves_out = leaves_out or option in _LEAVING_OUT
        elif (
            word.startswith("-") or word.removeprefix("./").rstrip("/") in _EVERYTHING or word in _EVERYTHING
        ):
            continue
        elif command.program in _MANY_GOALS:
            paths += [value] if "/" in value else []
        elif command.program == "cargo":
            names.append(word.rpartition("::")[2])
        else:
            path, _, name = word.partition("::")
            paths.append(path.removeprefix("./").removesuffix("/...").rstrip("/"))
            names += [name.rpartition("::")[2]] if name else []
    # A script that is a test file selects itself.
    if command.program.endswith(".py") and "test_" in f"{command.program[:-3]}_" and not goal:
        paths.append(command.program)
    return Selection(tuple(paths), tuple(names), leaves_out)


def _names(option: str, value: str) -> list[str]:
    """List the tests that a pattern names. pytest's `-k` joins them with "or", and needs no `test_` in front."""
    if option != "-k":
        return re.findall(r"\w[\w ]*", value)
    found = re.findall(r"\w[\w ]*", value.replace(" or ", "|"))
    return [each if each.startswith("test") else f"test_{each}" for each in found]
