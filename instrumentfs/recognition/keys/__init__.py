"""The key of a chord, a loop or a phrase."""
