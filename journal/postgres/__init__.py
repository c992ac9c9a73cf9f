"""The live journal on PostgreSQL."""
