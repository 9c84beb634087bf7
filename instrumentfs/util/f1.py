"""Precision, recall and F1."""

from typing import Any


def counted(right: int, there: int, listed: int) -> dict[str, Any]:
    """From how many were `right`, of those that were `there` and of those `listed`."""
    return {
        "precision": right / listed if listed else 0.0,
        "recall": right / there if there else 0.0,
        "f1": 2 * right / (there + listed) if right else 0.0,
        "n": there,
    }
