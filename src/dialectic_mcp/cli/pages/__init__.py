"""How the operator's commands lay out what they read. These load only when a command runs."""
