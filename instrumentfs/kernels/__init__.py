"""What the selectors still import from here."""
