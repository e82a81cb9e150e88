"""Writing a file that appears whole or not at all, and never in the place of a database in use."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from dialectic_mcp.machine.files import replacing
from dialectic_mcp.machine.location import COMPANIONS, Location, full_path
from dialectic_mcp.rules.errors import Refusal


@contextmanager
def new_file(target: Path, source: Location, *, replace: bool) -> Iterator[Path]:
    """A path to write to. If the block succeeds, that file becomes `target`, readable by its owner alone."""
    try:
        target = Path(os.path.realpath(full_path(target)))
        _require_free(target, source, replace)
        with replacing(target) as draft:
            yield draft
            _require_free(target, source, replace)
    except OSError as error:
        raise Refusal(
            "storage", f"cannot write {target}: {error.strerror}. Check its folder and its disk."
        ) from None


def _require_free(target: Path, source: Location, replace: bool) -> None:
    """Refuse a target that must not be overwritten."""
    if source.path and _is_part_of(target, source.path.resolve()):
        cause = "is the database itself. Name another file"
    elif target.exists() and not target.is_file():
        cause = "is not a regular file. Name a file"
    elif any(Path(f"{target}{each}").exists() for each in COMPANIONS):
        cause = "is a database that is in use or was not closed. Name another file"
    elif target.exists() and not replace:
        cause = "already exists. Name another file, or add --force to replace it"
    else:
        return
    raise Refusal("invalid_argument", f"{target} {cause}.")


def _is_part_of(target: Path, database: Path) -> bool:
    parts = [Path(f"{database}{each}") for each in ("", *COMPANIONS)]
    return target in parts or (
        target.exists() and any(each.exists() and each.samefile(target) for each in parts)
    )
