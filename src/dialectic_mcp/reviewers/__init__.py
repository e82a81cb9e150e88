"""The model reviewer, which plays through the same use cases as an agent."""
