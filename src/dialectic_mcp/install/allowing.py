"""Changing `[gate] allow` in the user's config, among its other text."""

from collections.abc import Callable
from pathlib import Path

from dialectic_mcp.install import config_files, toml_text
from dialectic_mcp.settings import read_config


def save(path: Path, change: Callable[[tuple[str, ...]], tuple[str, ...]]) -> None:
    """Replace the list by what `change` makes of it. Refuses a file that does not load."""
    with config_files.naming(path):
        file = config_files.read(path, toml_text)
        listed = () if file.saved is None else read_config(path).gate.allow
        if (changed := change(listed)) != listed:
            data = file.data()
            file.replace(file.holding(data | {"gate": data.get("gate", {}) | {"allow": list(changed)}}))
