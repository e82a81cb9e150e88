"""A notice's life: queued once for each target, leased by one process, then closed or put back."""

from collections.abc import Sequence

from dialectic_mcp.rules.agents.pauses import DAY
from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.service.notices.needs import Need
from dialectic_mcp.service.work import Work, new_id
from dialectic_mcp.store import lease_queries, notice_queries
from dialectic_mcp.store.notice_queries import Notice, TargetState

LEASE_SECONDS = 5.0
FIRST_BACK_OFF = 2.0
LONGEST_BACK_OFF = 300.0
# A need is backlog if it came before its target was known, or if no process was there for this long.
STALE_AFTER = 600.0
MOST_OF_A_BACKLOG = 3
# Longer than `needs` looks back, or a forgotten notice would be queued again.
KEPT_FOR = 7 * DAY


@immutable
class LeasedNotice:
    """A notice that this process has leased."""

    notice: Notice
    holder: str


@immutable
class Health:
    """How a target's latest try went, how many notices it has yet to get, and how long the oldest has waited."""

    standing: TargetState | None
    unsent: int
    waited: float


def queue(work: Work, target: str, needs: Sequence[Need], started: float) -> None:
    """Give the target a notice for each need that has none. Of a backlog, only the newest few will be sent.

    `started` is when this process started. Run it with `Service.read`: mostly there is nothing to write.
    """
    if notice_queries.standing(work.tx, target) and not _new(work, target, needs):
        return
    since = notice_queries.lock_target(work.tx, target, started).since
    new = sorted(_new(work, target, needs), key=lambda each: each.at)
    backlog = [each for each in new if each.at < max(since, work.now - STALE_AFTER)]
    left_out = set(backlog[:-MOST_OF_A_BACKLOG])
    notice_queries.forget(work.tx, target, work.now - KEPT_FOR)
    for need in new:
        more = bool(left_out) and need is backlog[-1]
        notice = Notice(target, need.key, need.subject, failures=0, more=more)
        notice_queries.add(work.tx, notice, work.now, None if need in left_out else need.at)


def _new(work: Work, target: str, needs: Sequence[Need]) -> list[Need]:
    known = notice_queries.known(work.tx, target, [each.key for each in needs])
    return [each for each in needs if each.key not in known]


def due(work: Work, target: str) -> Notice | None:
    """Return the notice that the target should get next, if one is due.

    A new one is tried at once. While the target is failing, the others wait for their back-off from its
    latest try, so that a long queue does not hammer it.
    """
    notice = notice_queries.next_due(work.tx, target, work.now)
    if notice is None or not notice.failures:
        return notice
    standing = notice_queries.standing(work.tx, target)
    if standing and standing.fault and work.now < (standing.tried_at or 0.0) + back_off(notice.failures):
        return None
    return notice


def back_off(failures: int) -> float:
    """Return the seconds to wait after this many failures. They double, up to a limit."""
    return min(FIRST_BACK_OFF * 2.0 ** min(failures - 1, 30), LONGEST_BACK_OFF)


def claim(work: Work, target: str) -> LeasedNotice | None:
    """Lease the target's next notice, or return None if none is due. Run it with `Service.read`."""
    if not due(work, target):
        return None
    notice_queries.lock_target(work.tx, target, work.now)
    # Another process may have taken it while this one waited for the lock.
    notice = due(work, target)
    if notice is None:
        return None
    holder = new_id()
    if not lease_queries.take(work.tx, notice.job, holder, work.now, work.now + LEASE_SECONDS):
        return None
    return LeasedNotice(notice, holder)


def keep(work: Work, claim: LeasedNotice) -> None:
    """Renew the lease of a notice that is being sent."""
    lease_queries.renew(work.tx, claim.notice.job, claim.holder, work.now + LEASE_SECONDS)


def give_up(work: Work, claim: LeasedNotice) -> None:
    """Leave a notice to any process, at once. It counts as no failure."""
    lease_queries.release(work.tx, claim.notice.job, claim.holder)


def drop(work: Work, claim: LeasedNotice) -> None:
    """Close a notice whose matter no longer needs a person."""
    give_up(work, claim)
    notice_queries.close(work.tx, claim.notice)


def finish(work: Work, claim: LeasedNotice, seconds: float, fault: str | None) -> None:
    """End a try that took this long: close the notice, or after a fault put it back for later."""
    note_try(work, claim.notice.target, seconds, fault)
    was_ours = lease_queries.release(work.tx, claim.notice.job, claim.holder)
    if fault is None:
        notice_queries.close(work.tx, claim.notice)
    elif was_ours:
        failures = claim.notice.failures + 1
        notice_queries.put_back(work.tx, claim.notice, work.now + back_off(failures), failures)


def note_try(work: Work, target: str, seconds: float, fault: str | None) -> None:
    """Keep how a try went, for `doctor`."""
    notice_queries.lock_target(work.tx, target, work.now)
    notice_queries.note_try(work.tx, target, work.now, seconds, fault)


def health(work: Work, target: str) -> Health:
    """Report how a target fares."""
    unsent, oldest = notice_queries.unsent(work.tx, target)
    return Health(notice_queries.standing(work.tx, target), unsent, work.now - (oldest or work.now))
