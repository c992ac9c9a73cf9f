"""Questioning the journal, and taking a command back."""
