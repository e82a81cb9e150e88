"""Conditions: reading them, checking them against live values and following them up. Pure."""
