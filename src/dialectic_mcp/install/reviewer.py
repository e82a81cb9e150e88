"""Choosing a reviewer: from what the user names to the `[reviewer]` table, saved among the config's other text."""

import re
import shutil
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from dialectic_mcp.install import config_files, toml_text
from dialectic_mcp.reviewers.clis.running import CLIS
from dialectic_mcp.rules.errors import Refusal
from dialectic_mcp.settings import ConfigFile, ReviewerTable, load_settings

_VARIABLE = re.compile(r"[A-Za-z_]\w*", re.ASCII)
# The first line of a script that looks for its interpreter on PATH: `#!/usr/bin/env -S node --flag`.
_FOUND_ON_PATH = re.compile(r"#!\s*\S*/env\s+(?:-S\s+)?(\w[\w.-]*)(\s.*)?")
_KEY_REMEDY = "Put the key in an environment variable, and give its name with --api-key-env."
# These describe one reviewer, and go with it. Above all, its key must not be sent to the next one.
_OF_ONE_REVIEWER = ("cli", "command", "base_url", "model", "api_key_env", "may_approve", "max_prompt")


def keys_for(choice: str, model: str | None, api_key_env: str | None) -> dict[str, Any]:
    """Return the keys that select an agent CLI or an endpoint.

    No refusal repeats what was typed, which may hold a secret.
    """
    if choice in CLIS:
        if api_key_env:
            raise Refusal("invalid_argument", f"--api-key-env is for a URL; {choice} uses its own login.")
        keys = {"cli": choice, "command": _program(choice), "model": model}
    else:
        _require_plain_url(choice)
        if not model:
            raise Refusal("invalid_argument", "A URL needs --model, the model's name at that endpoint.")
        if api_key_env and not _VARIABLE.fullmatch(api_key_env):
            raise Refusal("invalid_argument", f"--api-key-env takes a name, not a key. {_KEY_REMEDY}")
        keys = {"base_url": choice, "model": model, "api_key_env": api_key_env}
    return {key: value for key, value in keys.items() if value}


def _require_plain_url(text: str) -> None:
    """Refuse what is not an HTTP URL, and a URL with a part that could hold a secret."""
    names = ", ".join(CLIS)
    unknown = Refusal("invalid_argument", f"Name one of {names}, or a URL such as http://127.0.0.1:11434/v1.")
    try:
        url = urlsplit(text)
    except ValueError:
        raise unknown from None
    if url.scheme not in ("http", "https") or not url.hostname:
        raise unknown
    # A password with a slash in it moves the @ out of the host's part.
    if "@" in url.netloc + url.path or url.query or url.fragment:
        cause = "The URL has a login or a query, which would be stored as plain text."
        raise Refusal("invalid_argument", f"{cause} {_KEY_REMEDY}")


def _program(name: str) -> list[str]:
    """Return the arguments that start a program under any PATH.

    For a script, as npm installs them, the interpreter comes first.
    """
    program = _on_path(name)
    with Path(program).open("rb") as file:
        first_line = file.readline(256).decode(errors="replace").strip()
    if script := _FOUND_ON_PATH.fullmatch(first_line):
        return [_on_path(script[1]), *(script[2] or "").split(), program]
    return [program]


def _on_path(name: str) -> str:
    found = shutil.which(name)
    if not found:
        raise Refusal(
            "not_found", f"There is no program named {name} on PATH. Install it, or add its folder."
        )
    # Links stay unresolved: they lead to one version's folder, which the next update removes.
    return str(Path(found).absolute())


def preview(path: Path, keys: dict[str, Any]) -> ReviewerTable:
    """Return the table that `save` would leave. Refuses a file that could not take it."""
    with config_files.naming(path):
        _, _, table = _change(path, keys)
    return table


def save(path: Path, keys: dict[str, Any]) -> tuple[bool, Path | None]:
    """Put the keys in place of the file's reviewer. Return whether that changed it, and its backup."""
    with config_files.naming(path):
        file, content, _ = _change(path, keys)
        if content is None:
            return False, None
        return True, file.replace(content)


def _change(path: Path, keys: dict[str, Any]) -> tuple[config_files.SavedFile, bytes | None, ReviewerTable]:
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
