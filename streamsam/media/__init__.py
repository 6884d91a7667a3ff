"""Bytes to samples and back, and the picture. Nothing here knows an engine."""
