"""Models of a user's own labels, of which a sound may have several."""
