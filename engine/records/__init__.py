"""Decisions, requirements, knowledge, documents, and what is written from them."""
