name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.system }}, Python ${{ matrix.python }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        system: [ubuntu-latest, windows-latest, macos-latest]
        python: ["3.11", "3.14", "3.15"]
        include:
          # numba's last release for Intel Macs stops at Python 3.13.
          - system: macos-15-intel
            python: "3.13"
    env:
      OMP_NUM_THREADS: 1
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-python@v6
        with:
          python-version: ${{ matrix.python }}
      - name: Install as a user does
        run: python -m pip install .
      - name: Run the demo
        run: instrumentfs demo
      - name: Install what the tests need
        run: python -m pip install -e ".[dev]"
      # Tests that compiled librosa at the same moment could spoil numba's cache.
      - name: Compile librosa
        run: >
          instrumentfs extract instrumentfs/data/demo_notes/piano --features librosa
          --jobs 1 -o instrumentfs-demo/librosa.csv
      - name: Test
        run: python -m pytest -n auto --dist worksteal -m "not slow"
