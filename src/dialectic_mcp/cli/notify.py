"""Trying the notifications."""

import time
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated

import typer

from dialectic_mcp.cli.common import Config, Db, Json, plain, print_json
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.rules.immutable import immutable

if TYPE_CHECKING:
    from dialectic_mcp.notify.targets import Target
    from dialectic_mcp.settings import Settings

SHOWN_OUTPUT = 400
READ_OUTPUT = 100_000

Test = Annotated[bool, typer.Option("--test", help="Send a made-up notification to each target.")]


@immutable
class Trial:
    """How a target took the test. `output` is the end of what a failing command printed."""

    target: "Target"
    seconds: float
    fault: str | None
    output: str | None


def notify(test: Test = False, db: Db = None, config: Config = None, as_json: Json = False) -> None:
    """Try the command and the URLs that tell you when something needs a person.

    Example: dialectic notify --test
    """
    from concurrent.futures import ThreadPoolExecutor
    from functools import partial

    from dialectic_mcp.notify.targets import targets
    from dialectic_mcp.settings import default_config, load_settings

    if not test:
        raise Refusal(
            "invalid_argument", "servers send notifications by themselves. To try them, add --test."
        )
    settings = load_settings(db=db, config=config)
    if not settings.notify.configured:
        file = settings.config or default_config()
        raise Refusal("bad_config", f"no notification is configured. Set [notify] command or urls in {file}.")
    with ThreadPoolExecutor() as pool:
        trials = list(pool.map(partial(_try, settings), targets(settings.notify)))
    _tell_doctor(settings, trials)
    failed = sum(each.fault is not None for each in trials)
    if as_json:
        rows = [{**vars(each), "target": each.target.name, "ok": not each.fault} for each in trials]
        print_json({"ok": not failed, "targets": rows})
    else:
        for each in trials:
            print(plain(_line(each)))
    if failed:
        raise Refusal(
            "bad_config", f"{failed} of {len(trials)} targets failed. Check [notify] in the config."
        )


def _try(settings: "Settings", target: "Target") -> Trial:
    import tempfile

    from dialectic_mcp.notify import wording
    from dialectic_mcp.notify.senders import CommandSender, SendFailed, sender_for
    from dialectic_mcp.service.replies import timestamp

    began, fault, output = time.monotonic(), None, None
    with tempfile.TemporaryFile() as printed, sender_for(target, settings.notify.timeout) as sender:
        if isinstance(sender, CommandSender):
            sender.output = printed
        try:
            sender.send(wording.sample(settings, timestamp(time.time())))
        except SendFailed as error:
            printed.seek(0)
            fault, output = str(error), _last_words(printed.read(READ_OUTPUT))
    return Trial(target, round(time.monotonic() - began, 2), fault, output)


def _last_words(printed: bytes) -> str | None:
    """Return the end of a command's output, without secrets. Any URL in it may be a webhook's."""
    import re

    from dialectic_mcp.rules.masking import MASK, mask

    text = re.sub(r"(?<=://)\S+", MASK, printed.decode(errors="replace"))
    return " ".join(mask(text).split())[-SHOWN_OUTPUT:] or None


def _tell_doctor(settings: "Settings", trials: list[Trial]) -> None:
    """Keep the results if there is a database, so that a mended target no longer shows as failing."""
    from dialectic_mcp.service.core import Service
    from dialectic_mcp.service.notices import outbox

    if settings.db.path and not settings.db.path.exists():
        return
    with suppress(Refusal), Service(settings, create=False, patience=3.0) as service:
        for each in trials:
            service.write(outbox.note_try, each.target.id, each.seconds, each.fault)


def _line(trial: Trial) -> str:
    if not trial.fault:
        return f"ok    {trial.target.name}: sent in {trial.seconds:.1f} s"
    printed = f". It printed: {trial.output}" if trial.output else ""
    return f"fail  {trial.target.name}: {trial.fault}{printed}"
