PYTHON ?= python3
BIN := .venv/bin
PYTEST := pytest -n auto --dist worksteal

# The tests start many processes, which should neither compile the package anew nor share a core
# among several threads.
unexport PYTHONDONTWRITEBYTECODE
test test-slow test-oldest: export OMP_NUM_THREADS := 1

.PHONY: demo test test-slow test-oldest check docs refresh-docs

demo: .venv/installed
	$(BIN)/instrumentfs demo

test: .venv/installed-dev
	$(BIN)/$(PYTEST) -m "not slow"

# Whole reports, notebooks, walk-throughs, clusters and interrupted runs.
test-slow: .venv/installed-dev
	$(BIN)/$(PYTEST) -m slow

# The parts that lean most on other libraries, under the oldest versions that are allowed.
test-oldest: .venv-oldest/installed
	.venv-oldest/bin/$(PYTEST) tests/audio/test_formats.py tests/cli/test_commands.py \
		tests/audio/test_fourier.py tests/models/test_perceptron.py \
		tests/selection/test_quick_paths.py \
		tests/datasets tests/evaluation/test_honesty.py tests/evaluation/test_own_parts.py \
		tests/extraction/test_own_features.py tests/recognition/test_teaching.py \
		tests/selection/test_groups.py tests/selection/test_inputs.py tests/test_loading.py

check: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

# The manual, in site/. A link that leads nowhere fails it.
docs: .venv/installed-dev
	$(BIN)/mkdocs build --strict

# The walk-throughs' output, the notebooks' output and the README's pictures.
refresh-docs: .venv/installed-dev
	$(BIN)/python scripts/refresh_docs.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --no-compile -e '.[dev]'
	# An independent MFCC for the tests. That part needs none of its large dependencies.
	$(BIN)/python -m pip install --no-deps python-auditory-toolbox==1.0.6
	# Compile librosa now: tests that did so at once could spoil numba's cache.
	$(BIN)/instrumentfs extract instrumentfs/datasets/demo_notes/piano --features librosa \
		--no-cache --jobs 1 -o .venv/librosa.csv
	touch $@

.venv-oldest/installed: pyproject.toml
	$(PYTHON) -m venv .venv-oldest
	$(PYTHON) scripts/oldest_requirements.py > .venv-oldest/requirements.txt
	.venv-oldest/bin/python -m pip install --no-compile -r .venv-oldest/requirements.txt \
		-e . hypothesis pytest pytest-xdist
	touch $@
