"""Load the DATA argument of every command and public function."""

from .loader import Loader
from .opening import Data, DataOptions, describe, open_data, paths_in

__all__ = ["Data", "DataOptions", "Loader", "describe", "open_data", "paths_in"]
