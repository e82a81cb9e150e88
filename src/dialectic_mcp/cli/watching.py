"""`dialectic watch`: events as they happen."""

import time
from collections.abc import Iterator
from contextlib import nullcontext, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from dialectic_mcp.cli.common import Config, Db, open_service

if TYPE_CHECKING:
    from dialectic_mcp.service.core import Service
    from dialectic_mcp.service.views.events import EventView

POLL_SECONDS = 0.25
TOTALS_SECONDS = 2.0
EARLIER = 15

JsonLines = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]


def watch(json: JsonLines = False, db: Db = None, config: Config = None) -> None:
    """Follow check-ins, pauses and reviews live, from the last few on. Ctrl-C ends it.

    Examples:
      dialectic watch
      dialectic watch | grep --line-buffered -E 'paused|escalate'
    """
    with suppress(KeyboardInterrupt), open_service(db, config) as service:
        if json:
            _print_json(service)
        else:
            _print_lines(service)


def _batches(service: "Service") -> "Iterator[list[EventView]]":
    """Yield batches of new events for ever. A batch is empty if nothing has happened."""
    from dialectic_mcp.service.views import events

    position = service.read(events.start, EARLIER)
    while True:
        before = position.last
        batch, position = service.read(events.after, position)
        yield batch
        if position.last == before:
            time.sleep(POLL_SECONDS)


def _print_json(service: "Service") -> None:
    import json

    for batch in _batches(service):
        for each in batch:
            print(json.dumps(each.model_dump(exclude_none=True)), flush=True)


def _print_lines(service: "Service") -> None:
    from rich.live import Live

    from dialectic_mcp.cli.pages.events import footer, show_event
    from dialectic_mcp.cli.pages.layout import Page
    from dialectic_mcp.service.views import events

    page, count_at = Page(), 0.0
    totals = Live(console=page.console, auto_refresh=False, transient=True)
    with totals if page.console.is_interactive else nullcontext() as live:
        for batch in _batches(service):
            for each in batch:
                show_event(page, each)
            if live and time.monotonic() >= count_at:
                live.update(footer(service.read(events.totals)), refresh=True)
                count_at = time.monotonic() + TOTALS_SECONDS
