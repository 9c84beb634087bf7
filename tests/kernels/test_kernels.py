"""The kernels give what the plain functions do, and a kernel that fails costs only time."""

import llvmlite.binding as llvm
import numpy as np
import pytest

from instrumentfs import kernels
from instrumentfs.audio.condition import condition
from instrumentfs.audio.decode import decode
from instrumentfs.audio.fourier import magnitudes
from instrumentfs.features import study44
from instrumentfs.features.catalogue import feature_set
from instrumentfs.kernels import spectra
from instrumentfs.kernels.vectors import Floats, Index, count, kernel


@pytest.fixture(scope="module")
def notes(demo_files):
    return [condition(x.samples, x.rate) for x in map(decode, demo_files[::12])]


@pytest.mark.parametrize("name", ["timbre44", "auditory44", "broad"])
def test_the_plain_functions_take_over_when_compiling_fails(name, notes, monkeypatch, caplog):
    def refuse(*arguments):
        raise OSError("cannot allocate executable memory")

    quick = np.array([feature_set(name).compute(note) for note in notes])
    assert not kernels._failures
    monkeypatch.setattr(kernels, "_failures", [])
    monkeypatch.setattr(llvm, "create_mcjit_compiler", refuse)
    monkeypatch.setattr(spectra, "_magnitudes", kernel(spectra._magnitudes.__wrapped__))
    plain = np.array([feature_set(name).compute(note) for note in notes])
    assert (np.abs(plain - quick) <= 0.01 * quick.std(axis=0)).all()
    assert caplog.text.count("compiling failed") == 1


def test_a_long_notes_blocks_join(notes, monkeypatch):
    whole = study44.frame_curves(notes[0])
    monkeypatch.setattr(study44, "_BLOCK_VALUES", 1)
    np.testing.assert_allclose(study44.frame_curves(notes[0]), whole, rtol=1e-4, atol=1e-4)


def test_the_plainest_processor_gives_the_same_bits(rng, monkeypatch):
    arguments = rng.normal(size=9_000).astype("f4"), rng.random(700, "f4"), 300, 1_440
    native = magnitudes(*arguments)
    monkeypatch.setattr(llvm, "get_host_cpu_name", lambda: "")
    monkeypatch.setattr(llvm, "get_host_cpu_features", llvm.FeatureMap)
    monkeypatch.setattr(spectra, "_magnitudes", kernel(spectra._magnitudes.__wrapped__))
    np.testing.assert_array_equal(spectra.magnitudes(*arguments), native)


def branches(values: Floats, size: Index) -> None:
    for place in count(0, size):
        if place == 0:
            values[place] = 1.0


def keeps_a_running_total(values: Floats, size: Index) -> None:
    total = values[0]
    for place in count(0, size):
        total = total + values[place]
    values[0] = total


@pytest.mark.parametrize("body", [branches, keeps_a_running_total])
def test_what_a_kernel_cannot_do_is_an_error(body):
    with pytest.raises(kernels.CompileError):
        kernel(body)(np.zeros(64, np.float32), 2)
