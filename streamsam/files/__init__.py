"""Masks recordings: one file, an interview, or a folder."""
