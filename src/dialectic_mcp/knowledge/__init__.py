"""The rules of shared knowledge. Pure."""
