"""A process's share of the announcing, in threads of its own so that no call waits for it.

One thread looks at the inbox, queues what is due, and renews the leases of what is being sent. For a
target with something due it starts a courier: a thread that sends that target's notices until none is
left. If one courier does not keep up, the next look starts another.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from dialectic_mcp.machine.logs import logger
from dialectic_mcp.notify import wording
from dialectic_mcp.notify.senders import SendFailed, sender_for
from dialectic_mcp.notify.targets import Target, targets
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.notices import contents, needs, outbox
from dialectic_mcp.service.work import Work
from dialectic_mcp.settings import Settings
from dialectic_mcp.store.database import Locked

POLL_SECONDS = 0.5
AFTER_TROUBLE_SECONDS = 2.0
RENEW_SECONDS = 1.0
COURIERS_A_TARGET = 4
# How long a delivery may go on once the process wants to end. Hosts kill a server after two seconds.
GRACE_SECONDS = 1.0


@contextmanager
def notifying(
    settings: Settings, open_service: Callable[[], Service], started: float | None = None
) -> Iterator[None]:
    """Announce what needs a person while the block runs. With no target configured, do nothing.

    It needs no event loop, and entering it does not wait. Leave it before closing the service. What came
    due before `started`, by default now, is backlog to a new target.
    """
    if not settings.notify.configured:
        yield
        return
    notifier = Notifier(settings, open_service, started or time.time())
    thread = threading.Thread(target=notifier.run, name="dialectic-notify", daemon=True)
    thread.start()
    try:
        yield
    finally:
        notifier.stop()
        thread.join(GRACE_SECONDS / 2)


class Notifier:
    """Finds what is due, and keeps couriers at work on it."""

    def __init__(self, settings: Settings, open_service: Callable[[], Service], started: float) -> None:
        self._settings, self._open_service, self._started = settings, open_service, started
        self._stopping = threading.Event()
        self._couriers: list[Courier] = []
        self._not_before: dict[needs.Candidate, float] | None = None

    def run(self) -> None:
        """Look again and again until stopped. Nothing that goes wrong here may end it."""
        wanted, wait = targets(self._settings.notify), 0.0
        while not self._stopping.wait(wait):
            try:
                self.look(wanted)
                wait = POLL_SECONDS
            except Exception as error:
                _log_trouble(error)
                wait = AFTER_TROUBLE_SECONDS

    def look(self, wanted: list[Target]) -> None:
        """Renew the leases, queue what has come due, and start a courier for each target that has work."""
        service = self._open_service()
        self._couriers = [each for each in self._couriers if each.is_alive()]
        for courier in self._couriers:
            courier.renew()
        due, not_before = service.read(needs.look, self._not_before or {})
        # The first look also records since when each target is known.
        left_out = []
        if due or self._not_before is None:
            left_out = [each for each in wanted if not self._queue(service, each, due)]
        # Otherwise the next look finds the same needs again.
        if not left_out:
            self._not_before = not_before
        for target in service.read(_with_work, wanted):
            busy = sum(each.sender.target is target for each in self._couriers)
            if busy < COURIERS_A_TARGET and not self._stopping.is_set():
                courier = Courier(service, target, self._stopping)
                courier.start()
                self._couriers.append(courier)

    def _queue(self, service: Service, target: Target, due: list[needs.Need]) -> bool:
        """Queue the target's notices, or return False if it is locked. A wait here would let the leases run out."""
        try:
            with service.database.skipping_locks():
                service.read(outbox.queue, target.id, due, self._started)
        except Locked:
            return False
        return True

    def stop(self) -> None:
        """Give the deliveries under way a moment, then kill them and leave their notices to other processes."""
        self._stopping.set()
        self._wait_for_couriers(GRACE_SECONDS)
        for courier in self._couriers:
            courier.sender.abort()
        self._wait_for_couriers(GRACE_SECONDS / 2)

    def _wait_for_couriers(self, seconds: float) -> None:
        give_up = time.monotonic() + seconds
        for courier in self._couriers:
            courier.join(max(0.0, give_up - time.monotonic()))


def _with_work(work: Work, wanted: list[Target]) -> list[Target]:
    return [each for each in wanted if outbox.due(work, each.id)]


class Courier(threading.Thread):
    """Sends one target's notices, one after another, until none is due."""

    def __init__(self, service: Service, target: Target, stopping: threading.Event) -> None:
        super().__init__(name="dialectic-notify-courier", daemon=True)
        self.sender = sender_for(target, service.settings.notify.timeout)
        self._service, self._target, self._stopping = service, target, stopping
        self._claim: outbox.LeasedNotice | None = None
        self._renewed = 0.0
        self._gave_back = False

    def run(self) -> None:
        try:
            with self.sender:
                while not self._stopping.is_set():
                    self._renewed, asked_at = time.monotonic(), self._service.clock()
                    self._claim = self._service.read(outbox.claim, self._target.id)
                    if self._claim is None:
                        return
                    self._deliver(self._claim, asked_at)
        except Exception as error:
            # The lease runs out, and then any process tries again.
            _log_trouble(error)

    def renew(self) -> None:
        """Extend the lease of the notice that is being sent, if it is time to."""
        claim = self._claim
        if claim and time.monotonic() - self._renewed >= RENEW_SECONDS:
            self._service.write(outbox.keep, claim)
            self._renewed = time.monotonic()

    def _deliver(self, claim: outbox.LeasedNotice, asked_at: float) -> None:
        began, fault = time.monotonic(), None
        try:
            item = self._service.read(contents.item_for, claim.notice)
            if item is None:
                self._service.write(outbox.drop, claim)
                return
            if self._gives_back(claim, asked_at):
                return
            self.sender.send(wording.message(item, self._service.settings, more=claim.notice.more))
        except SendFailed as error:
            fault = str(error)
        except Refusal:
            raise
        except Exception as error:
            # As a failure it is backed off, and so does not keep the notices behind it waiting.
            _log_trouble(error)
            fault = "the notification could not be put together; see the server's log"
        if fault and self._stopping.is_set():
            self._service.write(outbox.give_up, claim)
            return
        self._record(claim, time.monotonic() - began, fault)
        if fault:
            logger().warning("notification_failed", target=self._target.name, why=fault)

    def _gives_back(self, claim: outbox.LeasedNotice, asked_at: float) -> bool:
        """Give up a claim that is older than a lease: if this process was frozen, another has sent the notice.

        It does not do so twice running, or with a very slow database nothing would be sent.
        """
        self._gave_back = not self._gave_back and self._service.clock() - asked_at >= outbox.LEASE_SECONDS
        if self._gave_back:
            self._service.write(outbox.give_up, claim)
        return self._gave_back

    def _record(self, claim: outbox.LeasedNotice, seconds: float, fault: str | None) -> None:
        """Keep the result, waiting out a database that is away. A delivery that is not kept is repeated."""
        while True:
            try:
                self._service.write(outbox.finish, claim, seconds, fault)
                return
            except Refusal:
                if self._stopping.wait(POLL_SECONDS):
                    raise


def _log_trouble(error: Exception) -> None:
    """Log an unexpected error. Trouble with the database is reported by the calls that meet it."""
    if not isinstance(error, Refusal):
        logger().exception("notifier_stumbled")
