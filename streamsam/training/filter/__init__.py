"""The strong preset's learned filter."""
