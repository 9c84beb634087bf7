"""Several instruments at once: find the pitches, name each one, and pool the names over time."""
