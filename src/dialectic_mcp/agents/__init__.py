"""What is true of an agent: its name, its pause and the terms that it is under. Pure."""
