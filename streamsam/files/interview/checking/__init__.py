"""Checks a masked recording against its original."""
