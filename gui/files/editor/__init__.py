"""The editor of one interview."""
