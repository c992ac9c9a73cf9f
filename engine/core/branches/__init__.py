"""The plan follows git: which commands count in this clone, as its checkout and its branches now stand."""
