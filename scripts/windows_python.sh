#!/usr/bin/env bash
# Run Windows' own Python under Wine, as in: scripts/windows_python.sh -m instrumentfs demo
# `make .venv-windows/installed` puts that Python in place.
set -euo pipefail
home="$(cd "$(dirname "$0")/.." && pwd)/.venv-windows"

export WINEPREFIX="$home/wine" WINEDEBUG=-all WINEPATH="Z:$home/python/Library/bin"
# NumPy needs Microsoft's own C runtime. The rest would open a window, and wait.
export WINEDLLOVERRIDES="ucrtbase=n,b;mscoree,mshtml,winedbg.exe="
export LC_ALL=C.UTF-8  # or Wine cannot store names outside ASCII

if [ ! -d "$WINEPREFIX" ]; then
  wine winecfg -v win10
  # A second drive and a network share, for the tests that need them.
  mkdir -p "$WINEPREFIX"/{drive_d,share,dosdevices/unc/nas}
  ln -s ../drive_d "$WINEPREFIX/dosdevices/d:"
  ln -s ../../../share "$WINEPREFIX/dosdevices/unc/nas/share"
fi
export INSTRUMENTFS_OTHER_DRIVES='D:\;\\nas\share\'

# Under Wine, Python does not start if its output is a file.
wine "$home/python/python.exe" "$@" </dev/null 2>&1 | cat
