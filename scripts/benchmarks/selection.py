"""Time the selectors against whichever peers are installed, and print a Markdown table.

    python scripts/benchmarks/selection.py [--baselines DIR] [--peers DIR] [--weka JAR]

Everything runs on one thread, with compiled code warm and input checks included. Times are CPU
seconds, except that of the whole command, which is by the clock.
"""

import os

# The libraries read these when they are imported.
os.environ.update({f"{pool}_NUM_THREADS": "1" for pool in ("OMP", "OPENBLAS", "MKL", "NUMBA")})

import argparse
import platform
import shutil
import subprocess
import sys
import tempfile
import time
import tracemalloc
import warnings
from collections.abc import Callable
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.model_selection import StratifiedKFold
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from instrumentfs.selection import make_selector

SHAPES = [(100, 10_000), (5_000, 2_000), (100_000, 200)]
PICKS = 50


class Run(NamedTuple):
    seconds: float
    answer: Any


def in_turns(
    *works: Callable[[], Any], clock: Callable[[], float] = time.process_time
) -> list[Run]:
    """Each one's quickest of up to nine runs, or its only one if that is long."""
    runs: list[list[Run]] = [[] for _ in works]
    spent = 0.0
    while len(runs[0]) < 9 and spent < (20 if len(runs[0]) < 2 else 12):
        for work, own in zip(works, runs, strict=True):
            start = clock()
            answer = work()
            own.append(Run(clock() - start, answer))
            spent += own[-1].seconds
    return [min(own, key=lambda run: run.seconds) for own in runs]


def timed(work: Callable[[], Any], clock: Callable[[], float] = time.process_time) -> Run:
    return in_turns(work, clock=clock)[0]


def report(work: str, ours: Run, peer: str, theirs: Run, tolerance: float | None = 0) -> None:
    """Print one row. With no tolerance, the two compute different things and are not compared."""
    same = "-"
    if tolerance is not None:
        same = "yes" if np.allclose(ours.answer, theirs.answer, rtol=0, atol=tolerance) else "no"
    times = f"{ours.seconds:.3f} | {peer} | {theirs.seconds:.3f}"
    print(f"| {work} | {times} | {theirs.seconds / ours.seconds:.1f}x | {same} |", flush=True)


def peer(name: str) -> Any:
    """The module, or None with a notice."""
    if find_spec(name.partition(".")[0]) is not None:
        return import_module(name)
    print(f"Skipping {name}, which is not installed.", file=sys.stderr)
    return None


def numeric_table(n_rows: int, n_columns: int) -> tuple[np.ndarray, np.ndarray]:
    return make_classification(n_rows, n_columns, n_informative=15, n_classes=4, random_state=0)


def discrete_table(n_rows: int, n_columns: int) -> tuple[np.ndarray, np.ndarray]:
    """Five levels and four classes; the first hundred columns sometimes copy the class."""
    rng = np.random.default_rng(0)
    X, y = rng.integers(0, 5, (n_rows, n_columns)), rng.integers(0, 4, n_rows)
    copied = rng.random((n_rows, 100)) < np.linspace(0.05, 0.4, 100)
    X[:, :100] = np.where(copied, y[:, None], X[:, :100])
    return X, y


def criteria_on(shape: tuple[int, int], loop: Any) -> None:
    X, y = (loop.table if loop else discrete_table)(*shape)
    size = "{:,} x {:,}".format(*shape)
    ours = {}
    for name in ("jmi", "mrmr", "cmim"):
        works = [lambda name=name: make_selector(name, PICKS).fit(X, y).order_]
        if loop and name != "cmim":
            works.append(lambda name=name: loop.select(X, y, PICKS, name))
        ours[name], *theirs = in_turns(*works)
        if theirs:
            report(f"{name}, {size}", ours[name], "counting loop", *theirs)
    report(f"cmim, {size}", ours["cmim"], "our jmi", ours["jmi"], None)


def criteria(options: argparse.Namespace) -> None:
    loop = peer("counting_loop")
    for shape in SHAPES:
        criteria_on(shape, loop)
    # These peers need minutes on the shapes above.
    X, y = discrete_table(2_000, 300)
    work, ours = "mrmr, 2,000 x 300", timed(lambda: make_selector("mrmr", PICKS).fit(X, y).order_)
    if fast := peer("fast_select"):
        theirs = timed(lambda: fast.mRMR(PICKS, backend="cpu").fit(X, y).top_features_)
        report(work, ours, "fast-select", theirs)
    if mrmr := peer("mrmr"):
        data = pd.DataFrame(X), pd.Series(y)
        theirs = timed(lambda: mrmr.mrmr_classif(*data, PICKS, n_jobs=1, show_progress=False))
        report(work, ours, "mrmr-selection (F and correlation)", theirs, None)


def forward(options: argparse.Namespace) -> None:
    X, y = numeric_table(800, 44)
    folds = StratifiedKFold(10, shuffle=True, random_state=0)
    model = make_pipeline(StandardScaler(), KNeighborsClassifier(1))
    work = "sfs, 17 of 44, 800 rows, 10 folds"
    ours = timed(lambda: make_selector("sfs", 17, cv=folds).fit(X, y).get_support(indices=True))
    selector = SequentialFeatureSelector(model, n_features_to_select=17, cv=folds)
    theirs = timed(lambda: selector.fit(X, y).get_support(indices=True))
    report(work, ours, "scikit-learn", theirs)
    report("the same, as a whole command", whole_command(X, y), "scikit-learn", theirs, None)
    if mlxtend := peer("mlxtend.feature_selection"):
        other = mlxtend.SequentialFeatureSelector(model, 17, cv=folds)
        report(work, ours, "mlxtend", timed(lambda: other.fit(X, y).k_feature_idx_))


def whole_command(X: np.ndarray, y: np.ndarray) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "table.csv")
        pd.DataFrame(X).add_prefix("x").assign(label=y).to_csv(table, index=False)
        program = [sys.executable, "-c", "from instrumentfs.cli import main; main()"]
        arguments = ["select", table, "--method=sfs", "-k17", "--folds=10", "--jobs=1"]
        # Let the first run leave bytecode, as an installation by pip does.
        env = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}

        def command() -> None:
            subprocess.run([*program, *arguments], env=env, check=True, capture_output=True)

        command()
        return timed(command, time.perf_counter)


def relieff(options: argparse.Namespace) -> None:
    def against(name: str, selector: Any, n_rows: int, tolerance: float | None) -> None:
        X, y = numeric_table(n_rows, 200)
        ours, theirs = in_turns(
            lambda: make_selector("relieff").fit(X, y).feature_scores_,
            lambda: selector.fit(X, y).feature_importances_,
        )
        report(f"relieff, {n_rows:,} x 200", ours, name, theirs, tolerance)

    if fast := peer("fast_select"):
        against("fast-select", fast.ReliefF(n_neighbors=10, backend="cpu", n_jobs=1), 5_000, 1e-5)
    if skrebate := peer("skrebate"):  # Slow, and it weighs several classes in another way.
        against("skrebate", skrebate.ReliefF(n_neighbors=10), 500, None)


def information_gain(options: argparse.Namespace) -> None:
    if not (options.weka and shutil.which("java")):
        print("Skipping Weka, which needs --weka and a JDK.", file=sys.stderr)
        return
    X, y = numeric_table(13_000, 44)
    ours = timed(lambda: make_selector("ig").fit(X, y).feature_scores_)
    header = "@relation r\n" + "".join(f"@attribute x{j} numeric\n" for j in range(44))
    header += "@attribute y {0,1,2,3}\n@data"
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "table.arff")
        np.savetxt(table, np.c_[X, y], "%.17g", ",", header=header, comments="")
        timer = Path(__file__).with_name("WekaTimer.java")
        printed = subprocess.check_output(["java", "-cp", options.weka, timer, table], text=True)
    seconds, *scores = map(float, printed.split())
    report("ig with MDL, 13,000 x 44", ours, "Weka", Run(seconds, scores), 1e-9)


def memory(options: argparse.Namespace) -> None:
    print("\n| work | input, MB | peak allocated, MB | multiple |\n|---|---|---|---|")
    for method, size, make_table, shape in [
        ("jmi", PICKS, discrete_table, (100, 100_000)),
        ("jmi", PICKS, discrete_table, (1_000_000, 200)),
        ("ig", None, numeric_table, (130_000, 44)),
        ("relieff", None, numeric_table, (50_000, 200)),
        ("laplacian", None, numeric_table, (20_000, 44)),
        ("sfs", 3, numeric_table, (20_000, 44)),
    ]:
        X, y = make_table(*shape)
        selector = make_selector(method, size)
        if method == "relieff":  # Sampling saves time; the memory is the same.
            selector.set_params(n_samples=1_000)
        selector.fit(X[:100], y[:100])
        tracemalloc.start()
        selector.fit(X, y)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        sizes = f"{X.nbytes / 1e6:.0f} | {peak / 1e6:.0f} | {peak / X.nbytes:.1f}x"
        print("| {}, {:,} x {:,} | {} |".format(method, *shape, sizes), flush=True)


PARTS = {part.__name__: part for part in (criteria, forward, relieff, information_gain, memory)}


def main() -> None:
    parser = argparse.ArgumentParser(description="Time the selectors against their peers.")
    parser.add_argument("--baselines", type=Path, help="the folder that holds counting_loop.py")
    parser.add_argument("--peers", type=Path, help="a folder of peers, from pip install --target")
    parser.add_argument("--weka", type=Path, help="weka.jar")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="parts to run")
    options = parser.parse_args()
    sys.path += [str(folder) for folder in (options.baselines, options.peers) if folder]
    warnings.simplefilter("ignore", FutureWarning)
    print(f"{platform.machine()}, Python {platform.python_version()}, one thread\n")
    print("| work | ours, s | peer | peer, s | ratio | same answer |\n|---|---|---|---|---|---|")
    for name, part in PARTS.items():
        if name in options.only:
            part(options)


if __name__ == "__main__":
    main()
