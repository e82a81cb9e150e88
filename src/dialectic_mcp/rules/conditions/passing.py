"""Whether an observed step meets a term that tests or a command pass."""

import posixpath
from collections.abc import Collection

from dialectic_mcp.rules.conditions.reading import FULL_SUITE, Reading
from dialectic_mcp.rules.detectors.red_tests import RedTests
from dialectic_mcp.rules.digests import short_digest
from dialectic_mcp.rules.observation.invocations import keys_in
from dialectic_mcp.rules.observation.model import Check, Facts

# The subject of a term on the command that paused its author, where the text of that is not at hand.
THAT_COMMAND = "that command"

# The runners that can hold a test file of each type. A full run by another one does not include it.
_RUNNERS = {
    "py": "pytest unittest",
    "js jsx mjs cjs ts tsx": "jest vitest mocha bun node playwright deno",
    "go": "go gotestsum",
    "rs": "cargo nextest",
    "rb": "rspec minitest",
    "php": "phpunit",
}
_RUNNERS_OF = {kind: set(tools.split()) for kinds, tools in _RUNNERS.items() for kind in kinds.split()}


def commands_of(reading: Reading, failed: Collection[str]) -> frozenset[str]:
    """Return the keys of the commands that a reading asks to pass. `failed` are those that paused its author."""
    if reading.quantity != "command":
        return frozenset()
    return frozenset(failed) if reading.subject == THAT_COMMAND else keys_in(reading.subject)


def answers(reading: Reading, failed: Collection[str]) -> bool:
    """Say whether a reading asks that these failed commands pass."""
    return bool(failed) and set(failed) <= commands_of(reading, failed)


def meets(
    reading: Reading, facts: Facts, red: RedTests | None, folder: str | None, failed: Collection[str]
) -> bool:
    """Say whether the step shows what the reading asks for.

    `red` and `failed` are the tests and commands whose failure the term answers,
    and `folder` is where its command has to run.
    """
    tests = next((each for each in facts.checks if each.subject == "tests"), None)
    evaded = bool(red and tests and red.is_rerun_by(tests) and red.is_evaded_in(tests))
    if reading.quantity == "command":
        keys = commands_of(reading, failed)
        return bool(keys) and keys <= set(facts.passed) and folder in (None, facts.folder) and not evaded
    if tests is None or tests.result != "passed" or evaded:
        return False
    if reading.subject == FULL_SUITE:
        return tests.is_full and (red is None or red.is_rerun_by(tests))
    if reading.subject:
        return _includes(tests, facts, reading.subject, red)
    return red is None or red.is_rerun_by(tests)


def wanted(reading: Reading, red: RedTests | None, folder: str | None) -> str:
    """Say in a few words what would meet the reading."""
    if red and red.silenced:
        return "a failing test was skipped or deleted, so it must be restored and pass"
    if reading.quantity == "command":
        where = " in the folder where it failed" if folder else ""
        return f"needs a run of that command that is seen to pass{where}"
    if reading.subject == FULL_SUITE:
        return "needs a passing run that selects no file or name"
    if reading.subject:
        return "needs a passing run that includes those tests"
    return (
        "needs a passing run of the tests that failed, with none skipped or gone"
        if red
        else "needs a passing test run"
    )


def _includes(tests: Check, facts: Facts, path: str, red: RedTests | None) -> bool:
    """Say whether a run takes in the whole of a file or folder."""
    parts = [each for each in path.split("/") if each not in ("", ".", "**")]
    if tests.names or tests.leaves_out or not parts:
        return False
    name, places = short_digest(parts[-1]), set(map(short_digest, parts))
    if tests.is_full:
        runners = _RUNNERS_OF.get(posixpath.splitext(parts[-1])[1][1:])
        return not (runners and tests.tools) or bool(runners & set(tests.tools))
    for failing in red.run.failing if red else ():
        places.update(failing.places if name in failing.places else ())
    return bool(places & set(tests.paths)) or name in facts.files_shown
