"""What several pages share, and how it looks."""
