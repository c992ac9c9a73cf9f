"""Planning and finishing milestones, slices and tasks."""
