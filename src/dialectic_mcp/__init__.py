"""Governed agent review over MCP. Only `__version__` is public Python; see docs/architecture.md."""

__version__ = "0.3.0"
