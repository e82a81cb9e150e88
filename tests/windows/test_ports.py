"""The hand-over through a port, which is Windows's way. Other systems are made to take it here."""

import socket
import threading

import pytest

from dialectic_mcp.hook import handover, listener
from tests.windows.echoing import address_file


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
