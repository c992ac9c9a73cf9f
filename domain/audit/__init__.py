"""Masking a secret in recorded events, and telling a mask from any other change."""
