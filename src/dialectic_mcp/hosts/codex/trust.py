"""Whether Codex trusts our hooks. It skips one that the user has not reviewed, and `codex exec` says nothing."""

import json
import shutil
import subprocess
import threading
import tomllib
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from dialectic_mcp.hosts.host import InstalledHook
from dialectic_mcp.hosts.payloads import json_object, object_at

SECONDS = 20.0


def untrusted_by_record(config: Path, hooks_file: Path, hooks: Mapping[str, InstalledHook]) -> list[str]:
    """List the events whose hook was never trusted, or is switched off.

    This cannot see that a hook has changed since it was trusted.
    """
    states = object_at(object_at(_settings(config), "hooks"), "state")

    def trusted(event: str, hook: InstalledHook) -> bool:
        place = f"{hook.group}:{hook.number}"
        name = "".join(f"_{char.lower()}" if char.isupper() else char for char in event).lstrip("_")
        found = [object_at(states, f"{file}:{name}:{place}") for file in (hooks_file, hooks_file.resolve())]
        return any(state.get("trusted_hash") and state.get("enabled") is not False for state in found)

    return [event for event, hook in hooks.items() if not trusted(event, hook)]


def switched_off(config: Path) -> bool:
    """Say whether a config file turns all hooks off."""
    features = object_at(_settings(config), "features")
    return features.get("hooks", features.get("codex_hooks")) is False


def untrusted_by_codex(hooks: Mapping[str, InstalledHook]) -> list[str] | None:
    """List the events at which Codex itself would not run their command here. None if it cannot be asked."""
    if (listed := listed_hooks()) is None:
        return None
    running: Collection[tuple[str, object]] = [
        (str(hook.get("eventName")).lower(), hook.get("command"))
        for hook in listed
        if hook.get("trustStatus") in ("trusted", "managed") and hook.get("enabled") is not False
    ]
    return [event for event, hook in hooks.items() if (event.lower(), hook.line) not in running]


def listed_hooks() -> list[dict[str, Any]] | None:
    """Ask `codex app-server` for the hooks of the current folder. None if it is not there or does not say."""
    if not (program := shutil.which("codex")):
        return None
    requests = (
        {"id": 1, "method": "initialize", "params": {"clientInfo": {"name": "dialectic", "version": "1"}}},
        {"method": "initialized"},
        {"id": 2, "method": "hooks/list", "params": {"cwds": [str(Path.cwd())]}},
    )
    pipes: dict[str, Any] = {
        "stdin": subprocess.PIPE,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.DEVNULL,
    }
    with (
        suppress(OSError, LookupError, TypeError),
        subprocess.Popen([program, "app-server"], encoding="utf-8", errors="replace", **pipes) as codex,
    ):
        assert codex.stdin and codex.stdout
        timer = threading.Timer(SECONDS, codex.terminate)
        timer.start()
        try:
            print(*map(json.dumps, requests), sep="\n", file=codex.stdin, flush=True)
            for line in codex.stdout:
                if (reply := json_object(line) or {}).get("id") == 2:
                    return [hook for folder in reply["result"]["data"] for hook in folder["hooks"]]
        finally:
            timer.cancel()
            codex.terminate()
    return None


def _settings(config: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(config.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return {}
