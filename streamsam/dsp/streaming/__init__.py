"""The path of blocks of sound around an engine, for one stream or many."""
