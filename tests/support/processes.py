"""The command in a real process, with a decoder that can be watched, slowed and broken."""

import os
import subprocess
import sys
import time

HOOK = """
import os, sys, time, traceback

def watch(event, arguments):
    if event == "open" and str(arguments[0]).endswith(".wav"):
        if any(each.name == "open_stream" for each in traceback.extract_stack(limit=5)):
            name = os.path.basename(arguments[0])
            with open(os.environ["WATCH_LOG"], "a") as log:
                print(os.getpid(), name, file=log)
            if name.startswith("crash"):
                os._exit(139)
            if name.startswith("bug") and not os.environ.get("WATCH_MENDED"):
                raise TypeError("open() got an unexpected keyword argument")
            time.sleep(float(os.environ.get("WATCH_DELAY", 0)))

sys.addaudithook(watch)
"""


class Watched:
    """Starts processes whose workers log each file that they decode."""

    def __init__(self, folder):
        folder.mkdir()
        (folder / "sitecustomize.py").write_text(HOOK)
        self.log = folder / "decoded.log"
        self.log.touch()
        paths = os.pathsep.join(filter(None, [str(folder), os.environ.get("PYTHONPATH")]))
        self.environment = os.environ | {"PYTHONPATH": paths, "WATCH_LOG": str(self.log)}

    def start(self, module, *arguments, delay=0.0, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True} | options
        environment = self.environment | {"WATCH_DELAY": str(delay)}
        command = [sys.executable, "-m", module, *map(str, arguments)]
        return subprocess.Popen(command, env=environment, **options)

    def run(self, *arguments, **options):
        """Run the command to its end, and return its status and standard error."""
        process = self.start("instrumentfs", *arguments, **options)
        error = process.communicate(timeout=180)[1]
        return process.returncode, error

    def decoded(self):
        """Each decoding so far, as (process, file name)."""
        return [(int(n), name) for n, name in map(str.split, self.log.read_text().splitlines())]

    def wait_for(self, decodings):
        wait_until(lambda: len(self.decoded()) >= decodings)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.02)
