"""The speech of a study: choosing clips, masking them, rooms and channels, and the cache."""
