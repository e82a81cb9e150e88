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
        import uvicorn

        app = server.streamable_http_app(stateless_http=True, json_response=True)
        uvicorn.run(app, port=int(sys.argv[1]), log_level="warning", timeout_keep_alive=125)
    else:
        server.run()
