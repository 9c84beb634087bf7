"""The study's findings, sections and methods."""
