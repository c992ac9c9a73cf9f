"""`gsd web`: the live board, in a browser."""
