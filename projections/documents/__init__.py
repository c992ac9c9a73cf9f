"""Each document's renderer, with its reader beside it."""
