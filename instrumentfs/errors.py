"""The errors and warnings that users can act on."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from .util.wording import abridged, count

Skipped = list[dict[str, str]]  # a `path` and a `reason` for each file left out


class InputError(ValueError):
    """Data or an option cannot be used. The message names the cause and the way round."""


class NoLabels(InputError):
    """The data has no labels, or none that can be read in only one way."""


class AudioError(InputError):
    """One recording cannot be used. A run over many files skips it and goes on."""


class ProgramFault(RuntimeError):
    """The program, or a library that it uses, has failed. The user's files are not to blame."""


class DataWarning(UserWarning):
    """The data was used, but something about it may make a result misleading."""


class SkippedWarning(DataWarning):
    """Files were left out. The message names the first few, and `skipped` holds them all."""

    skipped: Skipped


def warn(message: str) -> None:
    warnings.warn(message, DataWarning, stacklevel=3)


def name_skipped(skipped: Skipped) -> str:
    return abridged((f"{each['path']} ({each['reason']})" for each in skipped), 10)


def report_skipped(skipped: Skipped, strict: bool = False) -> None:
    """Warn of skipped files. Under `strict`, any is an error."""
    if not skipped:
        return
    files = count(len(skipped), "file")
    warning = SkippedWarning(f"skipped {files}: {name_skipped(skipped)}")
    warning.skipped = skipped
    warnings.warn(warning, stacklevel=3)
    if strict:
        raise InputError(f"{files} skipped, and --strict allows none")


@contextmanager
def collected_warnings(repeat: bool = False) -> Iterator[list[str]]:
    """Hold back the block's warnings. The list then has each distinct `DataWarning`'s message.

    With `repeat`, the user gets them all the same, when the block ends.
    """
    messages: list[str] = []
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always", DataWarning)
            yield messages
    finally:
        for each in caught if repeat else ():
            warnings.warn(each.message, stacklevel=4)
    ours = [str(each.message) for each in caught if issubclass(each.category, DataWarning)]
    messages += dict.fromkeys(ours)
