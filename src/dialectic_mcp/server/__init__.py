"""The MCP edge: tools, resources, prompts and transports."""
