"""The model reviewer: it asks a model for a move, and plays it by the same rules as any agent."""
