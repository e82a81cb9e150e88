"""Gemini CLI, in a home of its own: it has no flag that turns off the user's hooks or GEMINI.md."""

import json
import re
from pathlib import Path
from typing import Any

from dialectic_mcp.reviewers.clis.scratch import Scratch, users_folder, users_settings
from dialectic_mcp.reviewers.command import Launch

_LOGIN_FILES = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json")
_BARE: dict[str, Any] = {
    "tools": {"core": [], "useRipgrep": False},
    "hooksConfig": {"enabled": False},
    "skills": {"enabled": False},
    "experimental": {"enableAgents": False},
    # No boundary marker, so that no GEMINI.md is looked for in the folders above.
    "context": {"includeDirectoryTree": False, "memoryBoundaryMarkers": []},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
}
_READING = ["read_file", "grep_search", "glob", "list_directory"]
_VARIABLES = {
    # The folder is our own, and empty.
    "GEMINI_CLI_TRUST_WORKSPACE": "true",
    "GEMINI_CLI_NO_RELAUNCH": "true",
    "GEMINI_SYSTEM_MD": "false",
    "GEMINI_SANDBOX": "false",
    "NO_BROWSER": "true",
}
# After an error, Gemini leaves the whole prompt in a report in the temporary folder.
_FOLDERS = ("GEMINI_CLI_HOME", "TMPDIR", "TEMP")
# An empty list of servers would allow them all, so it names one that does not exist.
_FLAGS = ("--extensions", "none", "--allowed-mcp-server-names", "dialectic-allows-none")
_STRING_OR_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*")|//[^\n]*|/\*.*?\*/', re.DOTALL)


async def prepare(program: tuple[str, ...], scratch: Scratch, tree: Path | None) -> Launch:
    """Fill the scratch home with the login and bare settings. Say how to start Gemini CLI."""
    home = users_folder("GEMINI_CLI_HOME", Path.home())
    theirs, ours = home / ".gemini", scratch.home / ".gemini"
    ours.mkdir()
    settings = users_settings(theirs / "settings.json", _login_and_model) | _BARE
    flags: tuple[str, ...] = _FLAGS
    if tree:
        settings["tools"] = _BARE["tools"] | {"core": _READING}
        # It still starts in the empty folder, since it takes hooks and settings from the one that it starts in.
        flags += ("--include-directories", str(tree))
    (ours / "settings.json").write_text(json.dumps(settings), encoding="utf-8")
    for name in _LOGIN_FILES:
        scratch.borrow(theirs / name, ours / name)
    # Gemini takes the first .env on the way up from its folder. With none here, that could be anyone's /tmp/.env.
    for file in (theirs / ".env", home / ".env"):
        if file.is_file():
            scratch.borrow(file, ours / ".env")
            break
    else:
        (ours / ".env").touch()
    return Launch((*program, *flags), scratch.work, _VARIABLES | dict.fromkeys(_FOLDERS, str(scratch.home)))


def _login_and_model(text: str) -> dict[str, Any]:
    """Pick how the user signs in, and the chosen model, out of settings that may hold comments."""
    settings = json.loads(_STRING_OR_COMMENT.sub(lambda found: found[1] or " ", text))
    kept: dict[str, Any] = {}
    for table, key in (("security", "auth"), ("model", "name")):
        if table in settings and key in settings[table]:
            kept[table] = {key: settings[table][key]}
    return kept
