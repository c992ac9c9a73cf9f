"""Agents' attempts, their workers and their costs."""
