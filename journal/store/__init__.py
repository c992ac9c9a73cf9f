"""The events in SQLite: appending them, and reading them back."""
