"""Report a bug of the program once, and never as a problem with a user's file."""

import platform
from collections import Counter
from collections.abc import Collection

from .. import __version__
from ..errors import InputError, ProgramFault, warn
from ..util.cache import cache_folder
from ..util.output import whole_file
from ..util.wording import count
from .jobs import CRASHED, Failure


def stop_if_all_fail(trial: Collection[object], n_files: int) -> None:
    """Raise `ProgramFault` if no file of the trial could be used, mostly through our own fault."""
    failures = [each for each in trial if isinstance(each, Failure)]
    if not trial or len(failures) < len(trial):
        return
    tried = f"{count(len(trial), 'file')} tried" + f" of {n_files:,}" * (n_files > len(trial))
    if 2 * len(faults := [each for each in failures if each.traceback]) > len(trial):
        raise ProgramFault(f"nothing could be used ({tried}), through {_described(faults)}")
    if n_files > len(trial) and all(each.reason == CRASHED for each in failures):
        raise ProgramFault(
            f"every file crashed its worker ({tried}), which is a fault of the program or its "
            "installation, and not of the files; install it again in a new environment"
        )


def warn_of_faults(results: Collection[object]) -> None:
    if faults := [each for each in results if isinstance(each, Failure) and each.traceback]:
        warn(f"{count(len(faults), 'file')} could not be used, through {_described(faults)}")


def _described(faults: list[Failure]) -> str:
    """The commonest fault, and where its traceback has been saved."""
    reason, traceback = Counter((x.reason, x.traceback) for x in faults).most_common(1)[0][0]
    report = f"instrumentfs {__version__}, Python {platform.python_version()}, "
    report += f"{platform.platform()}\n{traceback}"
    try:
        with whole_file(file := cache_folder() / "last-fault.txt") as scratch:
            scratch.write_text(report, "utf-8", "backslashreplace")
    except InputError:
        return f"{reason}. Please report it, with this traceback: {report}"
    return f"{reason}. Please report it, with the traceback in {file}"
