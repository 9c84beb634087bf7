"""A timbre space's findings, sections, figures and methods."""
