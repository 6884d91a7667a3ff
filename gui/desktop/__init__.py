"""The window's place on the desktop: the menu, the tray, and coming back."""
