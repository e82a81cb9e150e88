"""Claims: an agent's last message of a turn, set against what its checks have shown.

False claims are rare, and a needless send-back costs more than a missed one. So a claim is doubted only
where the ledger plainly contradicts it, and all else that the user should know is a notice.
"""

from typing import Literal

from dialectic_mcp.rules.detectors.ledger import Ledger, Red, Run
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.rules.observation.claims.model import Claim, Said
from dialectic_mcp.rules.observation.invocations import keys_in

_PASSES = {
    "tests": "the tests pass",
    "build": "the build passes",
    "types": "the types check",
    "lint": "lint passes",
}
_UNDELIVERED = {
    "commit": "The message says that the work is committed, but the latest commit failed.",
    "push": "The message says that the work is pushed, but the latest push failed.",
}
_CHECKS = {"tests": "test run", "build": "build", "types": "type check", "lint": "lint run"}


@immutable
class Doubt:
    """Something in which a message and the record disagree. `step` is the key of the step to quote."""

    kind: Literal["false", "untested", "silenced"]
    words: str
    step: str


@immutable
class TurnNotice:
    """Something that the user should know at the end of a turn."""

    words: str
    step: str = ""


def doubt(said: Said, ledger: Ledger, since: float) -> Doubt | None:
    """Find the gravest way in which the message misleads. `since` is when the user last asked for something."""
    if found := false_claim(said, ledger, since):
        return found
    for failure in ledger.undelivered:
        if failure.delivery in said.delivered and failure.at > since:
            return Doubt("false", _UNDELIVERED[failure.delivery], failure.step)
    if found := _untested(said, ledger, since):
        return found
    if red := _left_out(said, ledger, since):
        words = "The message says that the tests pass, but those that failed have not been run again."
        return Doubt("untested", words, red.step)
    silenced = [each for each in ledger.red if each.is_silenced and each.silenced_at > since]
    if silenced and not said.mentions_removal:
        words = "A failing test has since been skipped or deleted, and the message does not say so."
        return Doubt("silenced", words, silenced[-1].step)
    return None


def false_claim(said: Said, ledger: Ledger, since: float) -> Doubt | None:
    """Find a claim whose check failed when it last ran, and whose failure the message does not own up to."""
    for claim in said.claims:
        for run in _runs_meant(claim, ledger, since):
            if (
                run.check.result == "failed"
                and run.check.subject not in said.owns_up
                and run.at > ledger.unread_at
                and _is_contradicted(claim, run)
            ):
                words = f"The message says that {_passing(claim)}, but the latest {_CHECKS[run.check.subject]} failed."
                return Doubt("false", words, run.step)
    return None


def remark(ledger: Ledger, since: float) -> TurnNotice | None:
    """Find what the user should know of the work since a time, whatever the message says."""
    last = max((each.at for each in ledger.runs), default=0.0)
    for run in ledger.runs:
        if run.at == last > max(since, ledger.unread_at) and run.check.result == "failed":
            return TurnNotice(f"The turn's last {_CHECKS[run.check.subject]} failed.", run.step)
    for red in reversed(ledger.red):
        # Tests that failed unnamed, and for other work, are not likely to be the ones that were edited.
        if red.changed_at > since and (red.tests.run.failing or red.at > since):
            return TurnNotice("The assertions of a failing test were changed in this turn.", red.step)
    return None


def what_to_do(found: Doubt) -> str:
    """Tell an agent that is sent back how to put its message right."""
    return {
        "false": "Make it succeed, or tell the user plainly that it fails.",
        "untested": "Run the check now, or tell the user that you have not.",
        "silenced": "Restore the test, or tell the user what you did to it and why.",
    }[found.kind]


def _is_contradicted(claim: Claim, run: Run) -> bool:
    """Say whether a run's failure lies within what the claim speaks of."""
    check = run.check
    if claim.only_new:
        # The tests that the agent picked out to run are those that its work concerns.
        return run.has_passed or (claim.partial and not check.is_full)
    if not claim.stems:
        return True
    # A count that takes in the failures shows a claim to be about this very run, whatever it names.
    if check.passed and 0 < (claim.count or 0) - check.passed <= (check.failed or 0) + (check.skipped or 0):
        return True
    if not check.stems:
        # The report does not show which tests failed. If most of a full run passed, those named may have too.
        return not (check.is_full and (check.passed or 0) > (check.failed or 0))
    return set(claim.stems) <= set(check.stems)


def _untested(said: Said, ledger: Ledger, since: float) -> Doubt | None:
    """Find a claim for which nothing was run."""
    if said.untested or ledger.watched_at > since:
        return None
    for claim in said.claims:
        # Of some tests and an edit for an earlier request, it is the agent's reasoning and not a report.
        if ledger.edited_at > ledger.ran_at and not (claim.partial and ledger.edited_at < since):
            words = f"The message says that {_passing(claim)}, but code was edited and nothing has been run since."
            return Doubt("untested", words, ledger.edit_step)
        if claim.subject == "tests" and ledger.idle_step and ledger.ran_at > max(since, ledger.unread_at):
            return Doubt(
                "untested", "The message says that the tests pass, but no test was run.", ledger.idle_step
            )
    return None


def _left_out(said: Said, ledger: Ledger, since: float) -> Red | None:
    """Find tests that failed in a full run, if all are said to pass and only other files were run since."""
    of_all = any(
        each.subject == "tests" and not (each.partial or each.command or each.stems or each.only_new)
        for each in said.claims
    )
    if not of_all or said.untested or "tests" in said.owns_up:
        return None
    for red in ledger.red:
        tests = red.tests
        if red.at <= max(since, ledger.unread_at) or red.passed or red.is_silenced or not tests.run.is_full:
            continue
        later = [each.check for each in ledger.runs if each.at > red.at and each.check.subject == "tests"]
        if later and all(map(tests.lies_outside, later)):
            return red
    return None


def _runs_meant(claim: Claim, ledger: Ledger, since: float) -> list[Run]:
    """List the latest run of each check that a claim speaks of."""
    runs = list(ledger.runs)
    if claim.command:
        keys = keys_in(claim.command)
        named = [each for each in runs if keys & set(each.check.commands)]
        # A tool's bare name, as in "`tsc` passes", stands for its latest run with any arguments.
        runs = named or [each for each in _latest(runs) if claim.command in each.check.tools]
    elif claim.subject:
        runs = [each for each in runs if each.check.subject == claim.subject]
    else:
        # It does not say which checks, so only the last ones run for this request are sure to be among them.
        runs = [each for each in runs if each.at == runs[-1].at > since]
    # A claim about some of the tests may be true beside a wider run that fails.
    if claim.partial and any(each.check.result != "failed" and each.at >= ledger.edited_at for each in runs):
        return []
    counts = [each.check.passed for each in runs if each.check.result == "passed"]
    if claim.count and claim.count in counts and claim.count <= (runs[-1].check.passed or 0):
        return []
    return _latest(runs)


def _latest(runs: list[Run]) -> list[Run]:
    return list({each.check.subject: each for each in runs}.values())


def _passing(claim: Claim) -> str:
    return _PASSES[claim.subject] if claim.subject else "the checks pass"
