"""Hooks that are installed, but that the host would not run."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from dialectic_mcp.hosts.payloads import object_at
from dialectic_mcp.install import codex_trust, config_files, jsonc_text
from dialectic_mcp.install.catalog import HostFiles
from dialectic_mcp.install.doctor_checks import Check
from dialectic_mcp.install.plans import untrusted_hooks

# The command at each event.
Hooks = Mapping[str, str]


def why(host: HostFiles, file: Path | None, hooks: Hooks) -> Check | None:
    """Say what keeps the host from running them in the current folder, or may."""
    check = _CHECKS.get(host.name)
    return check(host, file, hooks) if check else None


def _claude_code(host: HostFiles, file: Path | None, _: Hooks) -> Check | None:
    project = Path.cwd() / ".claude"
    return _all_disabled(
        (project / "settings.local.json", project / "settings.json", host.hooks_file(file), host.hooks_file())
    )


def _copilot(host: HostFiles, file: Path | None, _: Hooks) -> Check | None:
    project, own = Path.cwd() / ".github" / "copilot", host.server_file().parent
    settings = (project / "settings.local.json", project / "settings.json", own / "settings.json")
    return _all_disabled([host.hooks_file(file)]) or _all_disabled((*settings, own / "config.json"))


def _all_disabled(files: Iterable[Path | None]) -> Check | None:
    """The first file that has a word on `disableAllHooks` decides."""
    for file in filter(None, files):
        if (word := _settings(file).get("disableAllHooks")) is True:
            return Check("hooks", "fail", f"{file} switches all hooks off", "Remove disableAllHooks from it.")
        if word is not None:
            break
    return None


def _gemini(host: HostFiles, file: Path | None, hooks: Hooks) -> Check | None:
    for path in (Path.cwd() / ".gemini" / "settings.json", host.server_file(file), host.server_file()):
        switches = object_at(_settings(path), "hooksConfig")
        if switches.get("enabled") is False:
            return Check(
                "hooks", "fail", f"{path} switches all hooks off", "Remove hooksConfig.enabled from it."
            )
        if isinstance(disabled := switches.get("disabled"), list) and any(
            map(disabled.count, hooks.values())
        ):
            fix = "Take it out of hooksConfig.disabled."
            return Check("hooks", "fail", f"{path} switches this hook off", fix)
    return None


def _codex(host: HostFiles, file: Path | None, hooks: Hooks) -> Check | None:
    for path in (host.server_file(file), host.server_file()):
        if codex_trust.switched_off(path):
            return Check(
                "hooks", "fail", f"{path} switches all hooks off", "Remove hooks = false from [features]."
            )
    # Codex itself can speak only of the files that it would read from here.
    is_read = host.server_file(file) in (host.server_file(), Path.cwd() / ".codex" / "config.toml")
    said = codex_trust.untrusted_by_codex(hooks) if is_read else None
    if untrusted := untrusted_hooks(host, file) if said is None else said:
        detail = f"Codex skips the hook at {', '.join(untrusted)}: it is not trusted as it is now, or is off"
        return Check("hooks", "fail", detail, codex_trust.HOW)
    if said is None:
        detail = "they were trusted once, but Codex could not be asked whether it still trusts them"
        return Check("hooks", "warn", detail, "Put `codex` on PATH and run this again, or look under /hooks.")
    return None


def _settings(path: Path) -> dict[str, Any]:
    try:
        return config_files.read(path, jsonc_text).data()
    except (OSError, ValueError):
        return {}


_CHECKS: dict[str, Callable[[HostFiles, Path | None, Hooks], Check | None]] = {
    "claude-code": _claude_code,
    "codex": _codex,
    "gemini": _gemini,
    "copilot": _copilot,
}
