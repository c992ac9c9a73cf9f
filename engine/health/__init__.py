"""Checking a project, and mending it."""
