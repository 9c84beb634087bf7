"""How often `compare` finds a difference between two sets of noise, by the number of sources.

python scripts/benchmarks/false_alarms.py [--tables 300]

A test that holds finds one, at p < 0.05, in at most 5% of the tables.
"""

import argparse
import warnings

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import instrumentfs as ifs

SOURCES = (2, 3, 5, 10)
# Each gives the least and greatest size of a source, and how far a source moves each class.
KINDS = {
    "10 rows each": (10, 10, 0),
    "40 rows each, clustered": (40, 40, 2),
    "6 to 150 rows, clustered": (6, 150, 2),
}


def p_value(kind: str, n_sources: int, seed: int) -> float:
    rng, (least, most, shift) = np.random.default_rng([seed, n_sources]), KINDS[kind]
    source = np.repeat(
        np.arange(n_sources), np.geomspace(least, most, n_sources).round().astype(int)
    )
    label = np.arange(len(source)) % 2
    values = rng.normal(size=(len(source), 6))
    values += shift * rng.normal(size=(n_sources, 2, 6))[source, label]
    table = pd.DataFrame(values, columns=list("abcdef")).assign(source=source, label=label)
    with warnings.catch_warnings(action="ignore"):
        found = ifs.compare(table, {"one": list("abc"), "other": list("def")}, jobs=1)
    return found["paired_tests"][0]["p_value"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=300)
    seeds = range(parser.parse_args().tables)
    print("| sources |", " | ".join(map(str, SOURCES)), "|")
    with Parallel(-1) as parallel:
        for kind in KINDS:
            found = [parallel(delayed(p_value)(kind, n, seed) for seed in seeds) for n in SOURCES]
            shares = [f"{np.mean(np.less(each, 0.05)):.1%}" for each in found]
            print(f"| {kind} |", " | ".join(shares), "|")


if __name__ == "__main__":
    main()
