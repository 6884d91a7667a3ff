"""What is measured, and how sure each figure is."""
