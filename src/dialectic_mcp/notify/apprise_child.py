"""A script that sends to one Apprise URL, for as long as its stdin is open.

Each line in is JSON: first the URL, then a title and a text for each notification. Each is answered by one
line: empty if all went well, else the fault in this file's own words. Apprise's words are never passed
on, since they quote URLs.
"""

import json
import logging
import os
import re
import sys
from typing import Any

# Services that render Markdown in what Apprise hands them as plain text.
_ALWAYS_MARKDOWN = ("Discord", "Guilded", "Mattermost")
_STATUS = re.compile(r"\berror=([1-5]\d\d)\b")


class _Faults(logging.Handler):
    """Reads the cause of a failure out of Apprise's log."""

    latest: str | None = None

    def emit(self, record: logging.LogRecord) -> None:
        said = record.getMessage()
        if status := _STATUS.search(said):
            self.latest = f"the service answered with HTTP {status[1]}"
        elif "connection error" in said.lower():
            self.latest = "the service could not be reached, or did not answer"


def main() -> None:
    """Answer each line of stdin."""
    # Whatever a plugin prints must not be taken for an answer.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    url = json.loads(sys.stdin.readline())
    try:
        import apprise
    except ImportError:
        print("it needs the notify extra: install dialectic-mcp[notify]", file=answers)
        return
    faults = _Faults(logging.WARNING)
    logging.getLogger("apprise").addHandler(faults)
    service = apprise.Apprise.instantiate(url)
    if service is None:
        print("Apprise does not accept this URL", file=answers)
        return
    print(file=answers)
    for line in sys.stdin:
        faults.latest = None
        sent = _send(service, *json.loads(line))
        print("" if sent else faults.latest or "Apprise could not deliver it", file=answers)


def _send(service: Any, title: str, text: str) -> bool:
    from apprise import Apprise, NotifyFormat
    from apprise.conversion import text_to_markdown

    # Told that the body is text, Apprise escapes it for a service that declares Markdown or HTML.
    if service.service_name in _ALWAYS_MARKDOWN and service.resolve_format("text") == NotifyFormat.TEXT:
        text = text_to_markdown(text)  # type: ignore[no-untyped-call]
    return bool(Apprise(service).notify(text, title, body_format=NotifyFormat.TEXT))


if __name__ == "__main__":
    main()
