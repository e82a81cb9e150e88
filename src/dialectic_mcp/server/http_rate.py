"""A rate limit for each agent: a token bucket, kept as the moment at which it is full again."""

from collections import OrderedDict

BURST_SECONDS = 2.0
# Enough for a client's handshake and first call, however low the rate.
SMALLEST_BURST = 5


class RateLimit:
    """Counts each agent's calls in this process, and allows a short burst above the rate."""

    def __init__(self, rate: float) -> None:
        """`rate` is in calls a second; 0 is no limit."""
        self.rate = rate
        self._burst = max(rate * BURST_SECONDS, SMALLEST_BURST)
        # Least recently served first. A full bucket needs no entry.
        self.full_at: OrderedDict[str, float] = OrderedDict()

    def take(self, agent: str, now: float) -> float:
        """Count a call and return 0, or return the seconds until one may be made."""
        if not self.rate:
            return 0.0
        while self.full_at and next(iter(self.full_at.values())) <= now:
            self.full_at.popitem(last=False)
        owed = max(self.full_at.get(agent, now) - now, 0.0)
        # The slack keeps rounding from costing a burst its last call.
        excess = owed * self.rate + 1 - self._burst
        if excess > 0.001:
            return excess / self.rate
        self.full_at[agent] = now + owed + 1 / self.rate
        self.full_at.move_to_end(agent)
        return 0.0
