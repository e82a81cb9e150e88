"""Counting round trips to PostgreSQL on the wire, where no library can hide one."""

import select
import socket
import socketserver
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from sqlalchemy import make_url


class Line(socketserver.ThreadingTCPServer):
    """A relay on loopback. A round trip is the database's first word after the client has spoken."""

    daemon_threads = True

    def __init__(self, db: str) -> None:
        super().__init__(("127.0.0.1", 0), _Relay)
        url = make_url(db)
        self.target = url.host or "127.0.0.1", url.port or 5432
        self.db = url.set(host="127.0.0.1", port=self.server_address[1]).render_as_string(hide_password=False)
        self.trips = 0


class _Relay(socketserver.BaseRequestHandler):
    server: Line

    def handle(self) -> None:
        client, asked = self.request, False
        with closing(socket.create_connection(self.server.target)) as database, suppress(ConnectionError):
            for each in (client, database):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                speaker = select.select([client, database], [], [])[0][0]
                if not (said := speaker.recv(1 << 16)):
                    return
                if speaker is database and asked:
                    self.server.trips += 1
                asked = speaker is client
                (database if asked else client).sendall(said)


@contextmanager
def counted(db: str) -> Iterator[Line]:
    """Yield a line whose `db` reaches the same database."""
    with Line(db) as line:
        threading.Thread(target=line.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield line
        finally:
            line.shutdown()
