"""The profiler, and the attack on it."""
