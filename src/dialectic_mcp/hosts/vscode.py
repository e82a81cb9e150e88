"""VS Code, which gets the server and no hooks."""

from pathlib import Path

from dialectic_mcp.hosts.host import Host, Variables, without_our_variables


class VsCode(Host):
    name = "vscode"
    syntax = "jsonc"
    servers_key = "servers"
    server_fields = {"type": "stdio"}
    next_step = "Reload the VS Code window."
    usual_file_is_in_project = True

    def usual_file(self) -> Path:
        return Path.cwd() / ".vscode" / "mcp.json"

    def server_variables(self, variables: Variables) -> Variables:
        return without_our_variables(variables)
