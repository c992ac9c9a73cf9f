"""One module for each kind of git step."""
