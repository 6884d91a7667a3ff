"""Makes the manual's tables and pictures."""
