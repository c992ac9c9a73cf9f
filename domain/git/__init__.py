"""Git work as the journal knows it."""
