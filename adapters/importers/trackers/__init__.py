"""Other tools' trackers: a reader for each, and the steps that make a plan of what any of them gives."""
