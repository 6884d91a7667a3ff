"""The experiments of the selective attribute masking paper."""
