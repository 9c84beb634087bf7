PYTHON ?= python3
OLDEST_PYTHON ?= python3.11
TORCH ?= torch
VENV ?= .venv
BIN := $(VENV)/bin
WINDOWS := scripts/windows_python.sh
PYTEST := pytest -n auto --dist worksteal

# The tests start many processes, which should neither compile the package anew nor share a core
# among several threads.
unexport PYTHONDONTWRITEBYTECODE
test test-slow test-oldest test-embeddings test-windows: export OMP_NUM_THREADS := 1

.PHONY: demo test test-slow test-oldest test-embeddings test-windows check docs refresh-docs

demo: $(VENV)/installed
	$(BIN)/instrumentfs demo

test: $(VENV)/installed-dev
	$(BIN)/$(PYTEST) -m "not slow"

# Whole reports, notebooks, walk-throughs, clusters and interrupted runs.
test-slow: $(VENV)/installed-dev
	$(BIN)/$(PYTEST) -m slow

# The parts that lean most on other libraries, under the oldest versions that are allowed.
test-oldest: .venv-oldest/installed
	.venv-oldest/bin/$(PYTEST) tests/audio/test_formats.py tests/cli/test_commands.py \
		tests/audio/test_fourier.py tests/features/test_auditory.py \
		tests/selection/test_quick_paths.py \
		tests/data tests/evaluation/test_honesty.py tests/evaluation/test_own_parts.py \
		tests/features/test_own_features.py tests/recognition/test_teaching.py \
		tests/selection/test_groups.py tests/selection/test_inputs.py

# What needs torch. Two published models are downloaded, of 0.5 GB in all.
test-embeddings: .venv-embeddings/installed
	INSTRUMENTFS_DOWNLOADS=1 .venv-embeddings/bin/$(PYTEST) tests/embeddings \
		tests/recognition/test_build_script.py

# Windows' own Python and wheels, under Wine: the demo, and the tests of files and processes.
# Wine takes seconds to start a process, so only a few of the tests that start one are run.
test-windows: .venv-windows/installed
	$(WINDOWS) -m instrumentfs demo -o .venv-windows/demo
	$(WINDOWS) -m $(PYTEST) -m "not slow" tests/test_windows.py tests/util/test_output.py \
		tests/audio/test_decode.py tests/audio/test_formats.py \
		tests/audio/test_not_sound.py::test_a_folder_with_no_sound_yet \
		tests/data/test_folders.py tests/data/test_manifests.py \
		"tests/features/test_faults.py::test_a_crash_among_few_files_costs_only_that_file[extract-0]" \
		tests/features/test_resume.py::test_workers_do_not_outlive_a_killed_run \
		tests/library/test_sorting.py tests/library/test_finding.py::test_swapped_labels_come_first

check: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The manual, in site/. A link that leads nowhere fails it.
docs: $(VENV)/installed-dev
	$(BIN)/mkdocs build --strict

# The walk-throughs' output, the notebooks' output and the README's pictures.
refresh-docs: $(VENV)/installed-dev
	$(BIN)/python scripts/manual/refresh.py

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e .
	touch $@

$(VENV)/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --no-compile -e '.[dev]'
	# An independent MFCC for the tests. That part needs none of its large dependencies.
	$(BIN)/python -m pip install --no-deps python-auditory-toolbox==1.0.6
	# Compile librosa now: tests that did so at once could spoil numba's cache.
	$(BIN)/instrumentfs extract instrumentfs/data/demo_notes/piano --features librosa \
		--no-cache --jobs 1 -o $(VENV)/librosa.csv
	touch $@

.venv-oldest/installed: pyproject.toml
	$(OLDEST_PYTHON) -m venv .venv-oldest
	.venv-oldest/bin/python scripts/oldest_requirements.py > .venv-oldest/requirements.txt
	.venv-oldest/bin/python -m pip install --no-compile -r .venv-oldest/requirements.txt \
		-e . hypothesis pytest pytest-xdist
	touch $@

.venv-embeddings/installed: pyproject.toml
	$(OLDEST_PYTHON) -m venv .venv-embeddings
	.venv-embeddings/bin/python -m pip install --no-compile '$(TORCH)' -e '.[embeddings]' \
		pytest pytest-xdist
	touch $@

# Wine 8 lacks _wmi and CopyFile2, which Python does without, and what later typers need.
# Later NumPy and SciPy hold OpenBLAS 0.3.34, whose Haswell kernel crashes on AMD's Zen 4 and 5.
# pip reads markers as this machine, so the libraries that only Windows needs are named.
.venv-windows/installed: pyproject.toml
	rm -rf .venv-windows
	micromamba create -y -q -p $(CURDIR)/.venv-windows/python --platform win-64 -c conda-forge \
		python=3.12
	rm .venv-windows/python/DLLs/_wmi.pyd
	$(PYTHON) -m pip install --no-compile --platform win_amd64 --python-version 3.12 \
		--only-binary=:all: --target .venv-windows/python/Lib/site-packages \
		-e . colorama tzdata typer==0.16.1 click==8.1.8 'numpy<2.5' 'scipy<1.18' \
		hypothesis psutil pytest pytest-xdist
	printf '%s\n' 'Z:$(CURDIR)' 'import _winapi; del _winapi.CopyFile2' \
		> .venv-windows/python/Lib/site-packages/wine.pth
	touch $@
