"""The doctor's check of notifications. It sends none."""

import shutil
from collections.abc import Iterator, Mapping

from dialectic_mcp.hosts.host import Diagnosis
from dialectic_mcp.install.doctor_checks import PATIENCE
from dialectic_mcp.notify.senders import SendFailed, UrlSender
from dialectic_mcp.notify.targets import Target, targets
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.service.core import Service
from dialectic_mcp.service.notices import outbox
from dialectic_mcp.service.replies import timestamp
from dialectic_mcp.settings import Settings

# A notification is promised within this many seconds.
SLOW = 5.0
LOADING_SECONDS = 30.0
_TRY_IT = "Mend that, then run `dialectic notify --test`."


def notifications(settings: Settings, variables: Mapping[str, str]) -> Iterator[Diagnosis]:
    """Check that each target can be used, and report how its latest try went."""
    for target in targets(settings.notify):
        if fault := _unusable(target, variables):
            yield Diagnosis("notify", "fail", f"{target.name}: {fault}", _TRY_IT)
            continue
        try:
            with Service(settings, patience=PATIENCE) as service:
                health = service.read(outbox.health, target.id)
        except Refusal:
            # The check of the database says why.
            continue
        yield _judged(target.name, health)


def _unusable(target: Target, variables: Mapping[str, str]) -> str | None:
    if target.command:
        found = shutil.which(target.command[0], path=variables.get("PATH"))
        # A whole line in place of the program may hold a webhook's URL.
        program = target.command[0].partition(" ")[0].partition("://")[0]
        shown = program if program == target.command[0] else "its first argument"
        return None if found else f"{shown} is not a program that can be run"
    try:
        with UrlSender(target, LOADING_SECONDS) as sender:
            sender.connect()
    except SendFailed as error:
        return str(error)
    return None


def _judged(name: str, health: outbox.Health) -> Diagnosis:
    latest = health.standing
    unsent = f" (still to be sent: {health.unsent})" if health.unsent else ""
    if latest and latest.tried_at and latest.fault:
        detail = f"{name} failed at {timestamp(latest.tried_at)}: {latest.fault}{unsent}"
        return Diagnosis("notify", "fail", detail, _TRY_IT)
    if health.waited > SLOW:
        detail = f"{name} has had a notification waiting for {health.waited:.0f} s{unsent}"
        return Diagnosis("notify", "warn", detail, "It is slow, or no server with this config is running.")
    if not (latest and latest.tried_at):
        return Diagnosis(
            "notify", "ok", f"{name} has not been used yet; try it with `dialectic notify --test`"
        )
    if latest.seconds and latest.seconds > SLOW:
        detail = f"{name} works, but its latest notification took {latest.seconds:.0f} s"
        return Diagnosis("notify", "warn", detail, "Make it quicker, or expect to be told late.")
    return Diagnosis("notify", "ok", f"{name} last delivered at {timestamp(latest.tried_at)}")
