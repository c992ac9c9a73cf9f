"""Taking a command back."""
