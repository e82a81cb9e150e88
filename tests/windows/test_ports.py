"""The hand-over through a port, which is Windows's way. Other systems are made to take it here."""

import json
import os
import socket
import threading
from pathlib import Path

import platformdirs
import pytest

from dialectic_mcp.hook import handover, listener
from dialectic_mcp.hook.options import read_options
from dialectic_mcp.machine.location import locate
from tests.wrap.relays import SQLITE_SERVER, desktop, wrapped

on_windows = pytest.mark.skipif(os.name != "nt", reason="needs Windows")


class Echo:
    """A server that answers each event with the event."""

    fields = listener.FIELDS

    def __init__(self, db):
        self.options = read_options(["--db", str(db)], os.environ)
        self.name, self.events = handover.service_name(str(db)), []

    def answer(self, _, event):
        self.events.append(event)
        return event

    def ask(self, event=b"event"):
        return handover.ask(self.options, "attempt", event)


@pytest.fixture
def echo(tmp_path, monkeypatch):
    monkeypatch.setattr(handover, "GREETING_SECONDS", 600)
    monkeypatch.setattr(handover, "ANSWER_SECONDS", 600)
    if os.name != "nt":
        monkeypatch.setattr(handover, "BY_PORT", True)
        monkeypatch.setattr(handover, "folder_path", lambda: str(tmp_path / "servers"))
        monkeypatch.setattr(handover, "remove_unless_held", lambda _: False)
    return Echo(tmp_path / "d.db")


def address_file(echo):
    return Path(handover.folder(create=True), f"{handover.prefix(echo.name)}abc-1")


def connect(port):
    return socket.create_connection((handover.LOOPBACK, int(port)))


def test_the_largest_event_comes_back_whole_and_the_address_goes_with_its_server(echo):
    event = bytes(range(256)) * (handover.LARGEST // 256)
    with listener.answering_hooks(echo) as file:
        assert echo.ask(event) == event
    assert not file.exists()
    assert echo.ask() is None


def test_two_servers_have_secrets_of_their_own_and_only_one_is_sent_the_event(echo):
    with listener.answering_hooks(echo) as one, listener.answering_hooks(echo) as other:
        assert len({*one.read_bytes().split(), *other.read_bytes().split()}) == 6
        assert echo.ask() == b"event"
    assert echo.events == [b"event"]


@pytest.mark.parametrize("share", [0, 0.5, 1], ids=["no key", "half of the key", "another key"])
def test_a_caller_without_the_key_is_not_greeted(echo, share):
    with listener.answering_hooks(echo) as file:
        port, key, greeting = file.read_bytes().split()
        with connect(port) as caller:
            caller.sendall(greeting if share == 1 else key[: int(share * len(key))])
            caller.shutdown(socket.SHUT_WR)
            assert caller.recv(99) == b""
        assert echo.ask() == b"event"


def test_a_key_is_worthless_once_its_port_is_free(echo):
    with listener.answering_hooks(echo) as file:
        port, key, _ = file.read_bytes().split()
        caller = connect(port)
        # Callers are accepted in their order, so by this answer the first one is in.
        assert echo.ask() == b"event"
    with caller:
        caller.sendall(key)
        assert caller.recv(99) == b""


@pytest.mark.parametrize("said", [b"", handover.GREETING, b"key", b"greet", b"{}" + handover.END])
def test_another_program_at_a_servers_port_sees_no_event_and_gives_no_answer(echo, said):
    heard = []

    def serve():
        with port.accept()[0] as hook, hook.makefile("rb") as incoming:
            hook.sendall(said)
            hook.shutdown(socket.SHUT_WR)
            heard.append(incoming.read())

    with socket.create_server((handover.LOOPBACK, 0)) as port, address_file(echo).open("wb", 0) as file:
        file.write(b"%d key greeting" % port.getsockname()[1])
        (serving := threading.Thread(target=serve)).start()
        assert echo.ask() is None
        serving.join()
    assert heard == [b"key"]


@pytest.mark.parametrize("content", [b"", b"port key greeting", b"99999 key greeting"])
def test_an_address_that_cannot_be_read_is_passed_over(echo, content):
    with address_file(echo).open("wb", 0) as file:
        file.write(content)
        assert echo.ask() is None
        with listener.answering_hooks(echo):
            assert echo.ask() == b"event"


@on_windows
def test_a_killed_servers_address_is_removed_and_its_port_is_not_called(echo):
    with socket.create_server((handover.LOOPBACK, 0)) as port:
        (file := address_file(echo)).write_bytes(b"%d key greeting" % port.getsockname()[1])
        assert echo.ask() is None
        port.setblocking(False)
        with pytest.raises(BlockingIOError):
            port.accept()
    assert not file.exists()


@on_windows
@pytest.mark.parametrize("has_other_folder", [False, True])
def test_the_hook_finds_the_folders_that_the_server_does(monkeypatch, tmp_path, has_other_folder):
    monkeypatch.delenv("WIN_PD_OVERRIDE_LOCAL_APPDATA")
    usual = platformdirs.user_config_path("dialectic", appauthor=False)
    monkeypatch.setenv("LOCALAPPDATA", str(tmp_path if has_other_folder else usual.parent))
    options = read_options([], os.environ)
    assert (options.db, options.usual_config) == (locate(None).target, str(usual / "config.toml"))


@on_windows
@pytest.mark.anyio
async def test_a_wrapped_call_is_judged_by_a_running_server(echo, tmp_path):
    echo.answer = lambda *_: json.dumps({"denial": "Not today"}).encode()
    with listener.answering_hooks(echo):
        async with desktop(wrapped(echo.options.db, "shop", [*SQLITE_SERVER, tmp_path / "shop.db"])) as shop:
            held = await shop.call_tool("query", {"sql": "SELECT 1"})
    assert held.is_error and "Not today" in held.content[0].text
