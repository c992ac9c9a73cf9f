"""Milestones side by side, each with a worker in the background."""
