"""Masks many calls at once, each on a WebSocket of its own."""
