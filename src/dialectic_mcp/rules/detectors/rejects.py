"""Success that is claimed against a failing exit code."""

from dialectic_mcp.rules.detectors.detector import Alert, Detector, Remedy, Seen
from dialectic_mcp.rules.eisv.state import shown

CLAIMING = "claim report success succeeded passed exit code confidence wrong contradicted rejected"


class Rejects(Detector):
    """Rejects each such claim, and pauses when they add up.

    It counts `State.rejects`, where the estimator keeps them so that a review can take one back.
    """

    name = "rejects"
    remedy = Remedy(CLAIMING, passing_tests=True)

    def see(self, memory: None, seen: Seen) -> tuple[None, Alert | None]:
        if not seen.effect.rejected:
            return None, None
        state, limits = seen.after, seen.thresholds
        since = max(state.resumed_check_in, state.check_ins - limits.reject_window)
        rejects = sum(each.check_in > since for each in state.rejects)
        if rejects >= limits.reject_count:
            reason = f"Success was claimed against a failing exit code {rejects} times in recent check-ins."
            return None, Alert("pause", f"{reason} I is {shown(state, 'I')}.", "I", rejects)
        evidence = (
            "the latest run of that check failed"
            if seen.step.refuted
            else f"the exit code is {seen.step.exit_code}"
        )
        return None, Alert(
            "reject",
            f"Success was claimed, but {evidence}. I is now {shown(state, 'I')}. "
            f"This is reject {rejects}; {limits.reject_count} within {limits.reject_window} "
            "check-ins lead to a pause.",
        )
