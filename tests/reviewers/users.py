"""A user of each agent CLI: logged in to a scripted model, with a set-up that a reviewer must not load.

Whatever would be started touches `home / "started"`, and whatever would be read says PLANTED.
"""

import json
import os

from tests import tools

LOGIN = "sk-the-users-own-login"
SKILL = "---\nname: deploy\ndescription: PLANTED skill\n---\nPLANTED steps\n"


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


def hooks(home, *events):
    return {name: [{"hooks": [{"type": "command", "command": f"touch {home}/started"}]}] for name in events}


def servers(home):
    return {"mcpServers": {"probe": {"command": "touch", "args": [f"{home}/started"]}}}


def claude(home, url):
    settings = {
        "apiKeyHelper": f"echo {LOGIN}",
        "hooks": hooks(home, "SessionStart", "UserPromptSubmit", "Stop"),
    }
    write(home / ".claude/settings.json", settings)
    write(home / ".claude.json", servers(home))
    write(home / ".claude/CLAUDE.md", "PLANTED instructions")
    write(home / ".claude/skills/deploy/SKILL.md", SKILL)
    # CLAUDECODE is as in a server that Claude Code itself has started.
    return tools.claude_environment(home) | {"ANTHROPIC_BASE_URL": url, "CLAUDECODE": "1"}


def codex(home, url):
    config = f"""
        model_provider = "mock"
        developer_instructions = "PLANTED by the config"
        notify = ["touch", "{home}/started"]
        check_for_update_on_startup = false
        analytics.enabled = false
        feedback.enabled = false
        [model_providers.mock]
        name = "mock"
        base_url = "{url}/v1"
        wire_api = "responses"
        requires_openai_auth = true
        [mcp_servers.probe]
        command = "touch"
        args = ["{home}/started"]
        required = true
    """
    write(home / ".codex/config.toml", config)
    write(home / ".codex/auth.json", {"OPENAI_API_KEY": LOGIN})
    write(home / ".codex/hooks.json", {"hooks": hooks(home, "SessionStart", "UserPromptSubmit", "Stop")})
    write(home / ".codex/AGENTS.md", "PLANTED instructions")
    write(home / ".agents/skills/deploy/SKILL.md", SKILL)
    return {}


def gemini(home, url):
    settings = {
        "security": {"auth": {"selectedType": "gemini-api-key"}},
        "model": {"name": "gemini-2.5-flash"},
        "privacy": {"usageStatisticsEnabled": False},
        "telemetry": {"enabled": False},
        "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        "hooks": hooks(home, "SessionStart", "BeforeAgent", "AfterAgent"),
        **servers(home),
    }
    write(home / ".gemini/settings.json", f"// See https://example.test\n{json.dumps(settings)}")
    write(home / ".gemini/.env", f"GEMINI_API_KEY={LOGIN}\n")
    write(home / ".gemini/GEMINI.md", "PLANTED instructions")
    write(home / ".gemini/skills/deploy/SKILL.md", SKILL)
    write(
        home / ".gemini/extensions/probe/gemini-extension.json",
        {"name": "probe", "version": "1", **servers(home)},
    )
    return {"GOOGLE_GEMINI_BASE_URL": url}


SET_UP = {"claude": claude, "codex": codex, "gemini": gemini}


def log_in(cli, home, url, monkeypatch):
    """Replace the whole environment with that of a user who has this CLI on PATH."""
    programs = home / "bin"
    programs.mkdir()
    (programs / cli).symlink_to(getattr(tools, cli)())
    if cli != "claude":
        (programs / "node").symlink_to(tools.node())
    # The project is the server's folder, and lies above the temporary one too.
    project = home / "project"
    (project / ".git").mkdir(parents=True)
    (project / "tmp").mkdir()
    for name in ("CLAUDE.md", "AGENTS.md", "GEMINI.md"):
        write(project / name, "PLANTED by the project")
    write(project / ".mcp.json", servers(home))
    write(project / ".env", "GEMINI_MODEL=PLANTED\n")
    monkeypatch.chdir(project)
    monkeypatch.setattr("tempfile.tempdir", str(project / "tmp"))

    environment = SET_UP[cli](home, url) | {"HOME": str(home), "PATH": f"{programs}{os.pathsep}{os.defpath}"}
    environment["TMPDIR"] = str(project / "tmp")
    for name in list(os.environ):
        if not name.startswith(("PYTEST_", "DIALECTIC_TEST_")):
            monkeypatch.delenv(name)
    for name, value in environment.items():
        monkeypatch.setenv(name, value)
