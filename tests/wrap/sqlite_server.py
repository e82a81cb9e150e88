"""A database server with one tool, on the SQLite file that its argument names."""

import sqlite3
import sys
from contextlib import closing

from mcp.server import MCPServer

server = MCPServer("shop", log_level="WARNING")


@server.tool()
def query(sql: str) -> str:
    with closing(sqlite3.connect(sys.argv[1])) as connection, connection:
        return repr(connection.execute(sql).fetchall())


if __name__ == "__main__":
    server.run()
