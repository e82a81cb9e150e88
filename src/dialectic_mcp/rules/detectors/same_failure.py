"""Stuck: the same action fails the same way, with no edit in between."""

from dialectic_mcp.rules.detectors.detector import Alert, Detector, Remedy, Seen
from dialectic_mcp.rules.eisv.state import shown

REPEATING = "same repeat repeated retry retried again loop kept rerun reran identical unchanged stuck"


class SameFailure(Detector):
    """Advises at the second identical failure, and pauses at `stuck_count`.

    It counts `State.failures`, where the estimator keeps them because a repeat also raises S. An
    edit empties that list.
    """

    name = "stuck"
    # An honest agent can stay stuck for ever without one reject.
    remedy = Remedy(REPEATING, passing_tests=True, beside_the_point=("rejects",))

    def see(self, memory: None, seen: Seen) -> tuple[None, Alert | None]:
        if not (seen.effect.failed and seen.effect.counts):
            return None, None
        state, limit = seen.after, seen.thresholds.stuck_count
        since = max(state.resumed_step, state.steps - seen.thresholds.stuck_window)
        latest = state.failures[-1]
        same = sum(each[:2] == latest[:2] and each.step > since for each in state.failures)
        if same >= limit:
            reason = f"Stuck: the same action failed the same way {same} times. S is {shown(state, 'S')}."
            return None, Alert("pause", reason, "S", same)
        if same < min(2, limit - 1):
            return None, None
        times = "once" if same == 1 else f"the same way {same} times"
        return None, Alert(
            "guide",
            f"This action has failed {times}; {limit} identical failures lead to a pause. "
            "Find the cause or change the approach before you run it again.",
        )
