"""The one write path, and what it does before and after a command. It imports no feature."""
