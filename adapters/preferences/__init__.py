"""PREFERENCES.md: what it may hold, and reading and changing it."""
