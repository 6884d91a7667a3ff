"""What revoice's networks learn from."""
