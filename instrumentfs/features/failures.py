"""Why a sound could not be measured. A bug is reported once, and never as a fault of the file."""

import platform
import traceback
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from .. import __version__
from ..audio.sound import Sound
from ..errors import (
    AudioError,
    InputError,
    ProgramFault,
    Skipped,
    name_skipped,
    report_skipped,
    warn,
)
from ..util.cache import cache_folder
from ..util.output import whole_file
from ..util.wording import abridged, count

CRASHED = "it crashed the decoder"

_NAMED_PER_WARNING = 20


class Measured(Protocol):
    warnings: list[str]


Outcome = TypeVar("Outcome", bound=Measured)


@dataclass
class Failure:
    reason: str
    is_permanent: bool = False  # it follows from the file's content alone, so it may be cached
    traceback: str = ""  # if it is a bug


def attempt(function: Callable[..., Outcome], *arguments: Any) -> Outcome | Failure:
    """Call it, and turn any error into a `Failure`, so that one file cannot end a long run."""
    try:
        return function(*arguments)
    except AudioError as error:
        return Failure(str(error), is_permanent=not isinstance(error.__cause__, OSError))
    except MemoryError:
        return Failure("there is not enough memory for it")
    except Exception as error:
        reason = f"a fault of the program, and not of the file ({type(error).__name__}: {error})"
        return Failure(reason, traceback=traceback.format_exc())


def keep_usable(
    sounds: Sequence[Sound], results: Sequence[Outcome | Failure], skipped: Skipped, strict: bool
) -> tuple[dict[int, Outcome], Skipped]:
    """The usable results by position, and `skipped` with the failures added.

    It tells the user of those, and of each usable result's `warnings`.
    """
    usable, skipped, warned = {}, list(skipped), defaultdict[str, dict[str, None]](dict)
    for position, (sound, result) in enumerate(zip(sounds, results, strict=True)):
        if isinstance(result, Failure):
            skipped.append({"path": sound.name, "reason": result.reason})
            continue
        usable[position] = result
        for message in result.warnings:
            warned[message][sound.name] = None
    if not usable:
        raise InputError(
            f"no file could be used: {name_skipped(skipped) or 'no audio file was found'}"
        )
    for message, names in warned.items():
        # Files without a pitch are ordinary, and many; damage is named more fully.
        warn(f"{abridged(names, 3 if 'pitch' in message else _NAMED_PER_WARNING)}: {message}")
    report_skipped(skipped, strict)
    return usable, skipped


def stop_if_all_fail(trial: Collection[object], n_files: int) -> None:
    """Raise `ProgramFault` if no file of the trial could be used, mostly through our own fault."""
    failures = [each for each in trial if isinstance(each, Failure)]
    if not trial or len(failures) < len(trial):
        return
    tried = f"{count(len(trial), 'file')} tried"
    if n_files > len(trial):
        tried += f" of {n_files:,}"
    if 2 * len(bugs := [each for each in failures if each.traceback]) > len(trial):
        raise ProgramFault(f"nothing could be used ({tried}), through {_commonest(bugs)}")
    if n_files > len(trial) and all(each.reason == CRASHED for each in failures):
        raise ProgramFault(
            f"every file crashed its worker ({tried}), which is a fault of the program or its "
            "installation, and not of the files; install it again in a new environment"
        )


def warn_of_bugs(results: Collection[object]) -> None:
    if bugs := [each for each in results if isinstance(each, Failure) and each.traceback]:
        warn(f"{count(len(bugs), 'file')} could not be used, through {_commonest(bugs)}")


def _commonest(bugs: list[Failure]) -> str:
    """The commonest bug, and where its traceback has been saved."""
    reason, trace = Counter((x.reason, x.traceback) for x in bugs).most_common(1)[0][0]
    report = f"instrumentfs {__version__}, Python {platform.python_version()}, "
    report += f"{platform.platform()}\n{trace}"
    try:
        with whole_file(file := cache_folder() / "last-fault.txt") as scratch:
            scratch.write_text(report, "utf-8", "backslashreplace")
    except InputError:
        return f"{reason}. Please report it, with this traceback: {report}"
    return f"{reason}. Please report it, with the traceback in {file}"
