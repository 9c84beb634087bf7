"""Searches among subsets: the strategies, and the objectives that they maximise."""
