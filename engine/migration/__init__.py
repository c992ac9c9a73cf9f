"""Bringing in another tool's project, or a document that was edited by hand."""
