"""Reading and writing markdown, whichever document it is."""
