"""Tables, plots, the page, and the rules for verdicts."""
