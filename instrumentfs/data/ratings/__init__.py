"""Listeners' ratings of pairs of sounds, as a matrix or as a list of pairs."""

from .reading import Ratings, read_ratings

__all__ = ["Ratings", "read_ratings"]
