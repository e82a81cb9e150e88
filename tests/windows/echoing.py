"""A server for the tests of the hand-over through a port."""

import os
from pathlib import Path

from dialectic_mcp.hook import handover, listener
from dialectic_mcp.hook.options import read_options


class Echo:
    """A server that answers each event with the event."""

    fields = listener.FIELDS

    def __init__(self, db):
        self.options = read_options(["--db", str(db)], os.environ)
        self.name, self.events = handover.service_name(str(db)), []

    def answer(self, _, event):
        self.events.append(event)
        return event

    def ask(self, event=b"event"):
        return handover.ask(self.options, "attempt", event)


def address_file(echo):
    return Path(handover.folder(create=True), f"{handover.prefix(echo.name)}abc-1")
