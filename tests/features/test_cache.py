from dataclasses import replace

import numpy as np

from instrumentfs.features.batch import EXTRACTING, Extraction
from instrumentfs.features.catalogue import Settings
from instrumentfs.features.jobs import Job
from instrumentfs.util.cache import Cache
from instrumentfs.util.workers import Workers


def test_named_arrays_and_values_come_back_as_they_went(own_cache, rng):
    record = {
        "odd bytes": rng.integers(0, 256, 7, np.uint8),
        "columns": rng.normal(size=(5, 3)).astype("f4").T,
        "none": np.zeros((0, 2)),
        "plain": {"é": [1, None]},
    }
    with Cache() as cache:
        cache.put({b"key": record})
    with Cache() as cache:
        found = dict(cache.get([b"key", b"another"]))
    np.testing.assert_equal(found, {b"key": record})
    assert found[b"key"]["columns"].dtype == np.float32


def test_a_progress_bars_title_is_no_part_of_a_key(own_cache, demo_files):
    jobs, settings = [Job(str(demo_files[0]))], Settings.of()
    with Workers(1) as workers:
        (first,) = Extraction(workers).measure(jobs, settings)
        renamed = replace(EXTRACTING, title="Another", function="nothing:that_could_run")
        (second,) = Extraction(workers).run(renamed, jobs, settings)
    np.testing.assert_array_equal(second.values, first.values)
