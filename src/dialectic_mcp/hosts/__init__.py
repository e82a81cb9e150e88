"""The host edge: the hook, and the installers that connect a host."""
