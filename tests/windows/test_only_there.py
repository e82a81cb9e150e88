"""What only Windows itself can show of the hand-over."""

import json
import os
import socket

import platformdirs
import pytest

from dialectic_mcp.hook import handover, listener
from dialectic_mcp.hook.options import read_options
from dialectic_mcp.machine.location import locate
from tests.windows.echoing import address_file
from tests.wrap.relays import SQLITE_SERVER, desktop, wrapped


def test_a_killed_servers_address_is_removed_and_its_port_is_not_called(echo):
    with socket.create_server((handover.LOOPBACK, 0)) as port:
        (file := address_file(echo)).write_bytes(b"%d key greeting" % port.getsockname()[1])
        assert echo.ask() is None
        port.setblocking(False)
        with pytest.raises(BlockingIOError):
            port.accept()
    assert not file.exists()


@pytest.mark.parametrize("has_other_folder", [False, True])
def test_the_hook_finds_the_folders_that_the_server_does(monkeypatch, tmp_path, has_other_folder):
    monkeypatch.delenv("WIN_PD_OVERRIDE_LOCAL_APPDATA")
    usual = platformdirs.user_config_path("dialectic", appauthor=False)
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path if has_other_folder else usual.parent))
    options = read_options([], os.environ)
    assert (options.db, options.usual_config) == (locate(None).target, str(usual / "config.toml"))


@pytest.mark.anyio
async def test_a_wrapped_call_is_judged_by_a_running_server(echo, tmp_path):
    echo.answer = lambda *_: json.dumps({"denial": "Not today"}).encode()
    with listener.answering_hooks(echo):
        async with desktop(wrapped(echo.options.db, "shop", [*SQLITE_SERVER, tmp_path / "shop.db"])) as shop:
            held = await shop.call_tool("query", {"sql": "SELECT 1"})
    assert held.is_error and "Not today" in held.content[0].text
