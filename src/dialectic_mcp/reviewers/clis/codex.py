"""Codex, in a home of its own: no flag keeps it from reading the AGENTS.md in the user's."""

import json
import tomllib
from pathlib import Path
from typing import Any

import tomlkit

from dialectic_mcp.reviewers import command
from dialectic_mcp.reviewers.calls import ModelFailure
from dialectic_mcp.reviewers.clis.scratch import Scratch, users_folder, users_settings
from dialectic_mcp.reviewers.command import Launch

# The catalog holds the instructions of every model, and is far longer than an answer may be.
MOST_CATALOG_BYTES = 50_000_000

# What is taken from the user's config: which model answers, where, and under which login.
_KEPT = """
    model model_provider model_providers model_reasoning_effort openai_base_url chatgpt_base_url
    forced_login_method forced_chatgpt_workspace_id
""".split()
_FEATURES_OFF = """
    apps browser_use computer_use daemon_auto_start daemon_updates goals hooks image_generation memories
    multi_agent plugins shell_snapshot shell_tool sleep_tool tool_suggest unbounded_connection_retries
    unified_exec view_image
""".split()
_BARE: dict[str, Any] = {
    "approval_policy": "never",
    "web_search": "disabled",
    "check_for_update_on_startup": False,
    "include_environment_context": False,
    "include_permissions_instructions": False,
    # The folders above the empty one are no project.
    "project_root_markers": [],
    "project_doc_max_bytes": 0,
    "analytics": {"enabled": False},
    "feedback": {"enabled": False},
    "features": dict.fromkeys(_FEATURES_OFF, False),
    "skills": {"include_instructions": False, "bundled": {"enabled": False}},
    "tools": {"experimental_request_user_input": {"enabled": False}},
}
# A model's entry in the catalog brings tools that no setting turns off, such as apply_patch and subagents.
_NO_TOOLS: dict[str, Any] = {
    "shell_type": "disabled",
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "supports_search_tool": False,
    "tool_mode": None,
    "multi_agent_version": None,
}
# Its sandbox starts programs of its own. They are here, seen from the folder above that of `codex`.
_OWN_FOLDERS = ("codex-path", "codex-resources", "../codex-*/vendor", "node_modules/@openai/codex-*/vendor")
_FLAGS = ("exec", "--ephemeral", "--skip-git-repo-check", "--color", "never")


async def prepare(program: tuple[str, ...], scratch: Scratch, tree: Path | None) -> Launch:
    """Fill the scratch home with the login, a bare config and bare models. Say how to start Codex."""
    theirs, ours = users_folder("CODEX_HOME", Path.home() / ".codex"), scratch.home / "codex"
    ours.mkdir()
    variables = {"CODEX_HOME": str(ours)}
    settings = users_settings(theirs / "config.toml", tomllib.loads)
    config = {key: settings[key] for key in _KEPT if key in settings} | _BARE
    if tree:
        config |= _reading(tree, Path(program[-1]))

    listing = Launch((*program, "debug", "models", "--bundled"), scratch.work, variables)
    catalog = ours / "models.json"
    tools = _NO_TOOLS | {"shell_type": "shell_command"} if tree else _NO_TOOLS
    catalog.write_text(
        _with_tools(await command.run(listing, "", MOST_CATALOG_BYTES), tools), encoding="utf-8"
    )
    config["model_catalog_json"] = str(catalog)

    (ours / "config.toml").write_text(tomlkit.dumps(config), encoding="utf-8")
    for name in ("auth.json", ".env"):
        scratch.borrow(theirs / name, ours / name)
    if tree:
        # No --sandbox, which would take the place of the profile and let it read everything.
        return Launch((*program, *_FLAGS), tree, variables)
    return Launch((*program, *_FLAGS, "--sandbox", "read-only"), scratch.work, variables)


def _reading(tree: Path, program: Path) -> dict[str, Any]:
    """Return the settings for a shell that can read the tree and the system's programs. Codex has no other reader."""
    program = program.resolve()
    own = [program, *(each.resolve() for glob in _OWN_FOLDERS for each in program.parent.parent.glob(glob))]
    return {
        "features": _BARE["features"] | {"shell_tool": True, "unified_exec": True},
        "allow_login_shell": False,
        # The server's variables may hold keys.
        "shell_environment_policy": {"inherit": "core"},
        "projects": {str(tree): {"trust_level": "untrusted"}},
        "default_permissions": "review",
        "permissions": {
            "review": {"filesystem": dict.fromkeys([":minimal", *map(str, [tree, *own])], "read")}
        },
    }


def _with_tools(catalog: str, tools: dict[str, Any]) -> str:
    try:
        return json.dumps({"models": [model | tools for model in json.loads(catalog)["models"]]})
    except (KeyError, TypeError, ValueError):
        cause = "Codex did not list its models, so their tools cannot be turned off. Update it."
        raise ModelFailure("cli_setup", cause, catalog) from None
