"""What the user has set for each project, with `trust`, `allow` and `off`. It lies beside their config."""

import os
from datetime import UTC, datetime
from pathlib import Path

from pydantic import AwareDatetime, Field

from dialectic_mcp.machine.files import write_private
from dialectic_mcp.rules.clipping import printable
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.settings import Globs, Table, default_config, read_tables

_HEADING = "# Written by `dialectic trust`, `allow`, `off` and `on`.\n\n"


class Controls(Table):
    """The user's settings for one project."""

    allow: Globs = ()
    # The `allow` of the project's own file, as it was when the user trusted it.
    trusted: Globs = ()
    off_until: AwareDatetime | None = None

    @property
    def is_off(self) -> bool:
        return self.off_until is not None and self.off_until > datetime.now(UTC)


class _File(Table):
    projects: dict[str, Controls] = Field(default_factory=dict)


def file_beside(usual_config: str | Path | None = None) -> Path:
    """Name the file. It is the same whichever config a host is given."""
    return Path(usual_config or default_config()).with_name("projects.toml")


def read(file: Path) -> dict[str, Controls]:
    """Load the controls of each project, by its name. Refuses a file that does not load."""
    return read_tables(file, _File).projects if os.path.exists(file) else {}  # noqa: PTH110


def switched_off() -> list[str]:
    """Say of each project that this user has switched off that it is, and until when."""
    try:
        projects = read(file_beside())
    except Refusal:
        # The hook ignores such a file too.
        return []
    return [
        f"Interruptions are off in {printable(name)} until {clock_time(each.off_until)}. "
        "To restart them, run `dialectic on` in that folder."
        for name, each in projects.items()
        if each.off_until and each.is_off
    ]


def clock_time(moment: datetime) -> str:
    """Write a moment in local time, with its date unless that is today."""
    local = moment.astimezone()
    return local.strftime("%H:%M" if local.date() == datetime.now().astimezone().date() else "%Y-%m-%d %H:%M")


def save(file: Path, name: str, controls: Controls) -> None:
    """Replace the controls of one project."""
    import tomlkit

    kept = {key: each for key, each in (read(file) | {name: controls}).items() if each != Controls()}
    text = tomlkit.dumps(_File(projects=kept).model_dump(exclude_defaults=True))
    write_private(file, (_HEADING + text).encode())
