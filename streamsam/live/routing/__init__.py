"""Who hears which microphone: the guard that keeps apps off the real ones."""
