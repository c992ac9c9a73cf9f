"""What every subject is built from: items, events, their values, and the fold."""
