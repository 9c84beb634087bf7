"""See `residual`."""

from .residual import Signal as Take
from .residual import residual_db

__all__ = ["Take", "residual_db"]
