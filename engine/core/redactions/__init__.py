"""Erasing what a redaction names, in each clone that it binds."""
