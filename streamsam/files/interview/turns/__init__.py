"""Who speaks when in a recording, and on whose word."""
