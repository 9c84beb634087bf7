import numpy as np

from instrumentfs.util.cache import Cache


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
