"""Memory, threads, imports and the cache of compiled code."""

import doctest
import importlib
import subprocess
import sys
import tracemalloc

import numba
import numpy as np
import pytest
from scipy import sparse

from instrumentfs.selection import make_selector
from instrumentfs.util.compiled import compiled


def peak_bytes(selector, X, y):
    selector.fit(X[:1000], y[:1000])  # Compile first, on enough rows for ReliefF to screen them.
    tracemalloc.start()
    try:
        selector.fit(X, y)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("method", ["laplacian", "relieff", "sfs", "svm"])
def test_no_rows_by_rows_matrix(rng, method):
    X, y = rng.normal(size=(4000, 20)), rng.integers(0, 2, 4000)
    assert peak_bytes(make_selector(method, 2), X, y) < 15 * X.nbytes


@pytest.mark.parametrize("method", ["jmi", "cmim", "fcbf", "cfs", "iamb"])
def test_no_columns_by_columns_matrix(rng, method):
    X = rng.integers(0, 3, (200, 5000))
    selector = make_selector(method, 3, discretize="none")
    assert peak_bytes(selector, X, X[:, 7] + X[:, 9]) < 3 * X.nbytes


def test_sparse_input_stays_sparse(rng):
    cells = rng.integers(0, 20_000, (2, 50_000))
    X = sparse.csr_array((np.ones(50_000), cells), shape=(20_000, 20_000))
    assert peak_bytes(make_selector("jmi", 3), X, rng.integers(0, 2, 20_000)) < 20e6


@pytest.mark.parametrize("levels", [10, 25])
def test_threads_count_as_one_does(rng, levels):
    X, y = rng.integers(0, levels, (20_000, 330)), rng.integers(0, 3, 20_000)
    one, two = (make_selector("jmi", 3, discretize="none", n_jobs=n).fit(X, y) for n in (1, 2))
    assert one.scores_.tolist() == two.scores_.tolist()


def test_the_registry_imports_nothing_heavy():
    code = "import sys, instrumentfs.selection.registry; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "instrumentfs.selection.registry" in modules
    assert not {"numpy", "sklearn", "numba", "pandas"} & set(modules)


def test_kernels_compile_where_nothing_can_be_cached():
    namespace = {}
    exec("def double(x): return 2 * x", namespace)  # No file, so no place for a cache.
    with pytest.raises(RuntimeError, match="cannot cache"):
        numba.njit(cache=True)(namespace["double"])
    assert compiled(namespace["double"])(4) == 8


@pytest.mark.parametrize(
    "module", ["factory", "measures", "rank_selector", "information_selector", "search_selector"]
)
def test_docstring_examples(module):
    results = doctest.testmod(importlib.import_module(f"instrumentfs.selection.{module}"))
    assert results.attempted
    assert not results.failed
