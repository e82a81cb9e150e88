"""Claude Code, which has a flag for everything that must be off, and so can keep its own home."""

import json
from pathlib import Path

from dialectic_mcp.reviewers.clis.scratch import Scratch, users_folder, users_settings
from dialectic_mcp.reviewers.command import Launch

_FLAGS = (
    "--print",
    # No hooks, plugins, skills or CLAUDE.md.
    "--safe-mode",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
)
# Only --restricted keeps the tools inside the folder, whatever the user's settings allow.
_READING = ("--restricted", "--permission-prompts", "none", "--tools", "Read,Grep,Glob")
# It ignores all of those settings, so these are handed on: which model answers, where, and under which login.
_KEPT = """
    model modelOverrides effortLevel env apiKeyHelper awsAuthRefresh awsCredentialExport gcpAuthRefresh
    forceLoginMethod forceLoginOrgUUID
""".split()


async def prepare(program: tuple[str, ...], scratch: Scratch, tree: Path | None) -> Launch:
    """Say how to start Claude Code."""
    if tree is None:
        return Launch((*program, *_FLAGS, "--tools", ""), scratch.work)
    theirs = users_folder("CLAUDE_CONFIG_DIR", Path.home() / ".claude") / "settings.json"
    settings, ours = users_settings(theirs, json.loads), scratch.home / "settings.json"
    ours.write_text(json.dumps({key: settings[key] for key in _KEPT if key in settings}), encoding="utf-8")
    return Launch((*program, *_FLAGS, *_READING, "--settings", str(ours)), tree)
