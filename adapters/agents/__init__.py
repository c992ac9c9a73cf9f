"""Agents' processes, and their clients' settings."""
