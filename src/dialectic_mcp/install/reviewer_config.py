"""Saving a reviewer in this product's own config file, whose other text stays as it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dialectic_mcp.install import config_files, toml_text
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.settings import ConfigFile, ReviewerTable, load_settings

# These describe one reviewer, and go with it. Above all, its key must not be sent to the next one.
_OF_ONE_REVIEWER = ("cli", "command", "base_url", "model", "api_key_env")


def preview(path: Path, keys: dict[str, Any]) -> ReviewerTable:
    """Return the table that `save` would leave. Refuses a file that could not take it."""
    with _naming(path):
        _, _, table = _change(path, keys)
    return table


def save(path: Path, keys: dict[str, Any]) -> tuple[bool, Path | None]:
    """Put the keys in place of the file's reviewer. Return whether that changed it, and its backup."""
    with _naming(path):
        file, content, _ = _change(path, keys)
        if content is None:
            return False, None
        return True, file.replace(content)


def _change(path: Path, keys: dict[str, Any]) -> tuple[config_files.ConfigFile, bytes | None, ReviewerTable]:
    """Read the file, and work out its new bytes (None if they are the old ones) and its new table."""
    file = config_files.read(path, toml_text)
    if file.saved is not None:
        # For its refusal, which names the wrong key.
        load_settings(config=path)
    data = file.data()
    kept = {key: value for key, value in data.get("reviewer", {}).items() if key not in _OF_ONE_REVIEWER}
    changed = data | {"reviewer": kept | keys}
    content = None if changed == data else file.holding(changed)
    return file, content, ConfigFile.model_validate(changed).reviewer


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """Turn trouble with the file into a refusal that names it."""
    try:
        yield
    except OSError as error:
        raise Refusal("bad_config", f"{path} cannot be changed: {error.strerror}.") from None
    except ValueError as error:
        raise Refusal("bad_config", f"{path} cannot be changed: {error}.") from None
