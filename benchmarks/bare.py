"""The baseline: a server of the SDK alone, whose tools do nothing. With a port it serves HTTP, not stdio."""

import sys

from mcp.server import MCPServer

server = MCPServer("bare", log_level="WARNING")


@server.tool()
def noop(summary: str) -> str:
    return "ok"


@server.tool()
async def async_noop(summary: str) -> str:
    return "ok"


if __name__ == "__main__":
    if sys.argv[1:]:
        server.run("streamable-http", port=int(sys.argv[1]), stateless_http=True, json_response=True)
    else:
        server.run()
