"""What `dialectic doctor` says about the gate: what is guarded, and what would quietly weaken that."""

import json
import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from dialectic_mcp.hosts.host import Host
from dialectic_mcp.install.doctor_checks import Check
from dialectic_mcp.rules.gate.patterns import never_matches
from dialectic_mcp.settings import GateTable, Settings

_MANAGED = ("/etc/claude-code", "/Library/Application Support/ClaudeCode", "C:/Program Files/ClaudeCode")
_PLUGIN_HOOKS = "plugins/cache/*/*/*/hooks/hooks.json"


def guarded(gate: GateTable, *, hooked: bool) -> Check:
    """Say what is held. Without a hook nothing is."""
    if not hooked:
        return Check("gate", "ok", "no hook runs here, so no command is held; an agent can ask for a review")
    held = ["the operator's commands"]
    if gate.builtin:
        but = f" (patterns left alone: {len(gate.allow)})" if gate.allow else ""
        held.append(f"what would destroy work or data{but}")
    if gate.high_stakes:
        held.append("your high-stakes list")
    off = "" if gate.builtin else "; the built-in rules are off"
    return Check("gate", "ok", f"it guards {', '.join(held)}{off}")


def patterns(gate: GateTable) -> Iterator[Check]:
    """Warn of each pattern that cannot match what its author meant."""
    for key, listed in (("high_stakes", gate.high_stakes), ("allow", gate.allow)):
        for pattern in listed:
            if why := never_matches(pattern):
                detail = f"{json.dumps(pattern, ensure_ascii=False)} in {key} can never match: {why}"
                yield Check("pattern", "warn", detail, "Mend it, and try it with `dialectic gate COMMAND`.")


def prompt(settings: Settings, host: Host, installed_in: Path | None) -> Iterator[Check]:
    """Warn of each file with a hook that could answer the host's prompt, since that would count as a yes."""
    if not (settings.gate.prompt and settings.db.path):
        return
    files = [Path(each) for each in host.hook_files(os.environ, str(Path.cwd()))]
    plugins = [each for file in files[:1] for each in sorted(file.parent.glob(_PLUGIN_HOOKS))]
    managed = [Path(folder, "managed-settings.json") for folder in _MANAGED]
    for file in _distinct([*files, installed_in, *plugins, *managed]):
        if _answers_prompts(file):
            yield Check(
                "prompt",
                "warn",
                f"a PermissionRequest hook in {file} could answer the approval prompt in your place",
                "If it ever allows a call, remove it, or set [gate] prompt = false.",
            )


def _distinct(files: Iterable[Path | None]) -> list[Path]:
    return list({os.path.realpath(file): file for file in files if file}.values())


def _answers_prompts(file: Path) -> bool:
    try:
        groups = json.loads(file.read_text(encoding="utf-8-sig"))["hooks"]["PermissionRequest"]
        return any(group["hooks"] for group in groups)
    except (OSError, ValueError, LookupError, TypeError):
        return False
