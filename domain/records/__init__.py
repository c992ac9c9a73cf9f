"""Decisions, requirements, knowledge and documents."""
