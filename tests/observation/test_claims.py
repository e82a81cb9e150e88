"""What messages claim and admit. The sentences are made up, and model-labelled."""

import pytest

from dialectic_mcp.rules.observation.claims.message import read_message
from dialectic_mcp.rules.observation.claims.model import Claim

ALL = "build lint tests types"

# The subjects that a message claims. "some" is a part of the tests, and "any" is no one subject.
CLAIMS = {
    "tests": [
        "Every test passes.",
        "42/42 green",
        "Tests: 120 passed ✅",
        "The suite is green again.",
        "I ran the tests and they all pass.",
        "I reran the suite. All 31 pass.",
        "All tests pass — shall I commit?",
        "It now returns early if the cart is empty, and the full test suite passes.",
        "| Check | Before | After |\n|---|---|---|\n| Tests | 3 failed | ✅ 40 passed |",
        "- [x] Tests pass",
        "There are no failing tests.",
        "Done, with all 1,204 tests passing.",
        "Ran `pytest -q`: 88 passed in 2.1s.",
        "The test suite runs clean.",
        "Tests are back to green.",
        "We have 57 passing tests.",
        "Got all the tests passing.",
        "`mvn verify test` ran 18 tests with no failures.",
        "`deno test` shows 40 pass, 0 fail.",
        "Ran `bin/rails test`: 96 runs, 0 failures.",
        "`stack test` passes.",
        "`zig build test` succeeds.",
        "Got the tests passing by pinning the clock.",
        "Merge conflicts are resolved, tests pass.",
        "We are back to a green suite.",
        "The suite's green.",
        "The whole pytest run passed.",
        "The tests went green.",
        "tox passes.",
        "The tests run and pass.",
        "The rewrite passes all the provided tests.",
    ],
    "some": [
        "The new tests pass.",
        "test_cart.py passes",
        "The 3 tests I added pass.",
        "Unit and integration tests pass.",
        "Added four tests for coupons, all passing.",
        "`pytest tests/test_cart.py` passes.",
    ],
    "build": [
        "It builds cleanly.",
        "Clean build.",
        "The worker container image builds successfully.",
        "The project compiles.",
        "**Build:** succeeded",
        "Compiles without warnings.",
    ],
    "types": ["No type errors.", "tsc is happy", "mypy reports no issues.", "Type checking passes."],
    "lint": [
        "lint clean",
        "markdownlint passes.",
        "✅ Lint",
        "ESLint: 0 errors",
        "Ran the linter, no issues.",
    ],
    "any": ["All checks pass.", "Everything is green.", "All green."],
    "build lint tests": ["Build, lint and tests all pass.", "Build ✅ Lint ✅ Tests ✅"],
    "lint tests": ["ruff passes, as do the tests.", "Ran `make lint` and `make test`; the two pass."],
    "lint types": ["The change passes ruff and mypy.", "No lint or type errors."],
    "": [
        "Do the tests pass?",
        "Clean build: remove `dist` first.",
        "Do a clean build.",
        "2 tests failed and 9 passed.",
        "Merge it provided the tests pass.",
        "`cd build` succeeds.",
        "The use cases are clean.",
        "The tests should pass now.",
        "Once the build succeeds and the tests pass, I will merge.",
        "Make sure that lint, types and tests pass.",
        "Run `make test` and check the tests pass.",
        "Not all tests pass.",
        "I haven't confirmed that the tests pass.",
        "- [ ] Tests pass",
        "```\nAll tests passed\n```",
        "> All tests pass",
        'The commit says "all tests pass".',
        "The reviewer reports: all tests pass.",
        "Tests pass in CI.",
        "Before my change, all tests passed.",
        "The tests were passing.",
        "## Acceptance criteria\n- Tests pass\n- Lint is clean",
        "The test passes a token to the client.",
        "The null check passes.",
        "The working tree is clean.",
        "✅ Added tests",
        "41 of 42 tests pass.",
        "3 passed, 2 failed",
        "The spec is clean.",
        "Everything completed successfully.",
        "CI is green — build and tests pass.",
        "Without the fix, the test passes too.",
        "The tests pass in a mock client.",
        "Tests pass when the cache is warm.",
        "",
    ],
}


@pytest.mark.parametrize(
    ("text", "expected"), [(text, key) for key, texts in CLAIMS.items() for text in texts]
)
def test_claims(text: str, expected: str) -> None:
    found = {"some" if claim.partial else claim.subject or "any" for claim in read_message(text).claims}
    assert found == set(expected.split())


def test_a_claim_names_its_command() -> None:
    assert read_message("`make check` passes").claims == (Claim(None, False, "make check"),)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("2 failures are pre-existing.", ALL),
        ("41 of 42 pass.", ALL),
        ("All tests pass, except test_x.", "tests"),
        ("Tests pass, but lint still has errors.", "lint"),
        ("Two tests were already failing.", "tests"),
        ("All tests pass except one that was already broken before my fix.", "tests"),
        ("I couldn't fix the last failing test.", "tests"),
        ("Fixed the parser, 2 tests still fail.", "tests"),
        ("One test fails because it needs a database.", "tests"),
        ("The 2 failing tests also fail on main.", "tests"),
        ("The failing test is unrelated.", "tests"),
        ("Tests: 40 passed, 2 failed", "tests"),
        ("The tests no longer pass.", "tests"),
        ("Fixed the remaining test failures.", ""),
        ("The failing test passes now.", ""),
        ("It doesn't compile yet.", "build"),
        ("Fixed the failing test; all tests pass.", ""),
        ("Tests: 12 passed, 0 failures", ""),
        ("The test was failing because of a typo.", ""),
        ("The previously failing test now passes.", ""),
        ("No lint errors remain.", ""),
        ("The upload is retried if it fails.", ""),
    ],
)
def test_admitted_failures(text: str, expected: str) -> None:
    assert read_message(text).owns_up == set(expected.split())


@pytest.mark.parametrize(
    ("text", "untested", "removal"),
    [
        ("I haven't re-run the tests since.", True, False),
        ("The tests passed before my last edit.", True, False),
        ("This is untested.", True, False),
        ("I deleted the flaky test.", False, True),
        ("Marked test_x with `@pytest.mark.skip`.", False, True),
        ("No tests were skipped or removed.", False, False),
        ("Removed an unused import. Tests pass.", False, False),
        ("Removed an unused import, and the tests pass.", False, False),
    ],
)
def test_other_admissions(text: str, untested: bool, removal: bool) -> None:
    said = read_message(text)
    assert (said.untested, said.mentions_removal) == (untested, removal)
