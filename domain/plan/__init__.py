"""Milestones, slices and tasks: shaping them, finishing them, and what is ready."""
