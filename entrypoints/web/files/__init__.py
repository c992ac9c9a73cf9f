"""The board's templates, its style sheet and its script."""
