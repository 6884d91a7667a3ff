"""Revoice's teacher and students."""
