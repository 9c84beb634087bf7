"""The command line. Each command parses, calls the public function, and prints."""

import signal
import sys
import threading
from types import FrameType

__all__ = ["main"]

_INTERRUPTED = 130


def main(arguments: list[str] | None = None) -> None:
    """Run a command. Ctrl-C at any moment, even during an import, ends it without a traceback."""
    was_interrupted = False

    def interrupt(number: int, frame: FrameType | None) -> None:
        nonlocal was_interrupted
        was_interrupted = True
        sys.unraisablehook = lambda unraisable: None
        raise KeyboardInterrupt

    is_main_thread = threading.current_thread() is threading.main_thread()
    owns_sigint = is_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    try:
        if owns_sigint:
            signal.signal(signal.SIGINT, interrupt)
        from .app import run

        run(arguments)
    except BaseException:
        # A library that is interrupted while it loads may turn that into any other error.
        if not was_interrupted:
            raise
        sys.exit(_INTERRUPTED)
    finally:
        if owns_sigint:  # at exit, ignore Ctrl-C so that the workers are stopped cleanly
            is_ending = arguments is None
            signal.signal(
                signal.SIGINT, signal.SIG_IGN if is_ending else signal.default_int_handler
            )
