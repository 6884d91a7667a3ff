"""The commands that mask sound as it comes."""
