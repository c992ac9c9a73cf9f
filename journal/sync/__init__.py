"""The copies of the journal in files, and the checks on what comes back from them."""
