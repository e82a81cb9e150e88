"""What a real server tells a conversation about reporting its steps."""

import pytest

from tests.clients import dialectic, stdio_session


@pytest.mark.anyio
@pytest.mark.parametrize(("variables", "asked"), [({"CLAUDE_CODE_SESSION_ID": "c1"}, False), ({}, True)])
async def test_only_a_host_without_the_hook_is_asked_for_check_ins(tmp_path, variables, asked):
    assert dialectic("install", "claude-code", "--db", tmp_path / "a.db").returncode == 0
    async with stdio_session(tmp_path / "a.db", env=variables) as server:
        assert ("check_in" in server.client.instructions) == asked
