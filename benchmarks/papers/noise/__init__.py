"""The experiments of the adaptive noise paper."""
