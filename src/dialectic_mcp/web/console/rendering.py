"""Filling the console's templates, in the report's Jinja environment, and the files that pages load."""

from hashlib import sha256
from importlib.resources import files
from typing import Any
from urllib.parse import urlencode
from zoneinfo import ZoneInfo

from dialectic_mcp.rules.immutable import immutable
from dialectic_mcp.service.views.inbox import MOST_COUNTED
from dialectic_mcp.web import report
from dialectic_mcp.web.console.pages import LAST_PAGE

_OPENERS = frozenset("a an the that this no nothing only raising several review reasoning you your".split())
# Each file that is served, with its type and the files of `templates/` that it is made of.
_ASSETS = {
    "console.css": ("text/css", ("style.css", "console/console.css")),
    "console.js": (
        "text/javascript",
        ("console/session.js", "console/updating.js", "console/triage.js", "console/console.js"),
    ),
    "icon.svg": ("image/svg+xml", ("console/icon.svg",)),
}


@immutable
class Asset:
    """A file that pages load. Its URL holds `version`, so a browser may keep it for good."""

    content: bytes
    media_type: str
    version: str


class Renderer:
    """The templates of a console that is served under the path `base`."""

    def __init__(self, base: str, plain: report.Plain) -> None:
        self._base = base
        self.assets = {name: _asset(*made_of) for name, made_of in _ASSETS.items()}
        self._templates = report.environment(plain, None, report.MOST_ENTRIES)
        self._templates.auto_reload = False
        self._templates.filters.update(sentence=sentence)
        self._templates.globals.update(
            url=self.url, asset=self._asset_url, most_counted=MOST_COUNTED, last_page=LAST_PAGE
        )

    def render(self, name: str, values: dict[str, Any], zone: str = "") -> str:
        """Fill one template, with times in the named zone, or in this machine's if that is not known here."""
        before = report.ZONE.set(_zone(zone))
        try:
            return self._templates.get_template(f"console/{name}.html").render(values)
        finally:
            report.ZONE.reset(before)

    def url(self, path: str, /, **query: object) -> str:
        """Write the URL of one of the console's paths, with those parts of a query that are not empty."""
        given = urlencode({name: value for name, value in query.items() if value})
        whole = f"{self._base}{path}".removesuffix("/") or "/"
        return f"{whole}?{given}" if given else whole

    def _asset_url(self, name: str) -> str:
        return self.url(f"/static/{name}", v=self.assets[name].version)


def sentence(message: str) -> str:
    """Start a refusal's message with a capital, unless it starts with a name or a field."""
    first, _, _ = message.partition(" ")
    return message[:1].upper() + message[1:] if first in _OPENERS else message


def _zone(name: str) -> ZoneInfo | None:
    try:
        return ZoneInfo(name)
    except (KeyError, ValueError, OSError):
        return None


def _asset(media_type: str, parts: tuple[str, ...]) -> Asset:
    folder = files("dialectic_mcp.web") / "templates"
    content = b"\n".join(folder.joinpath(*part.split("/")).read_bytes() for part in parts)
    return Asset(content, media_type, sha256(content).hexdigest()[:12])
