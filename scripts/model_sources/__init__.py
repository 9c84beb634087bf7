"""The notes that the bundled models learn from, and what their builds share."""
