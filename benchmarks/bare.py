"""The baseline: a server of the SDK alone, whose tools do nothing."""

from mcp.server import MCPServer

server = MCPServer("bare", log_level="WARNING")


@server.tool()
def noop(summary: str) -> str:
    return "ok"


@server.tool()
async def async_noop(summary: str) -> str:
    return "ok"


if __name__ == "__main__":
    server.run()
