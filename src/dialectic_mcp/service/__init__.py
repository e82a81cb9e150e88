"""Use cases: each loads, applies the pure rules, and saves with its events in one transaction."""
