"""The window's pages, and their panels."""
