"""Timbre spaces: distances, their scaling, what the axes mean, and the fit to ratings."""
