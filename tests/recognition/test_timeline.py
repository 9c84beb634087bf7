import itertools
import tracemalloc

import numpy as np
import pytest

import instrumentfs as ifs
from instrumentfs.recognition.answers import best_path
from instrumentfs.util.pitches import note_name


def test_the_best_path_is_the_best_of_all_paths(rng):
    for _ in range(30):
        scores, costs = rng.normal(size=(5, 3)), rng.uniform(0, 2, 4)
        paths = np.array(list(itertools.product(range(3), repeat=5)))
        totals = scores[range(5), paths].sum(axis=1) - (np.diff(paths) != 0) @ costs
        assert best_path(scores, costs).tolist() == paths[totals.argmax()].tolist()


def test_stretches_follow_the_instruments_and_the_pauses(model, kinds, sound, record):
    first, second = ([p for n in range(6) for p in (sound(k, n), 0.25)] for k in kinds[:2])
    stretches = model.timeline(record(1, *first, *second, 3, *second))
    assert stretches["label"].tolist() == [kinds[0], kinds[1], kinds[1]]
    assert stretches["start"].tolist() == pytest.approx([1, 5.5, 13], abs=0.03)
    assert stretches["end"].tolist() == pytest.approx([5.25, 9.75, 17.25], abs=0.03)


def test_a_phrase_is_pooled_and_has_no_single_pitch(model, kinds, sound, record):
    phrase = [sound(kinds[1], 9), *(p for n in range(5) for p in (0.1, sound(kinds[0], n)))]
    (answer,) = model.predict(record(*phrase)).to_dict("records")
    assert (answer["label"], answer["pitch"]) == (kinds[0], None)


@pytest.mark.slow
def test_long_recordings_lose_no_note_and_need_no_more_memory(model, kinds, sound, record):
    peaks = []
    for notes in (36, 72):  # both longer than the blocks that are held at once
        path = record(*[1.3, sound(kinds[0], seconds=6.4)] * notes)
        tracemalloc.start()
        stretches = model.timeline(path)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        assert stretches["notes"].sum() == notes
        assert stretches["end"].iloc[-1] == pytest.approx(7.7 * notes, abs=0.03)
    assert peaks[1] < 1.1 * peaks[0]


def test_silence_has_no_timeline(model, record):
    with pytest.raises(ifs.InputError, match="silent"):
        model.timeline(record(50))


def test_note_names():
    assert [note_name(hz) for hz in (27.5, 261.6, 277, 452, 4186)] == [
        "A0",
        "C4",
        "C#4",
        "A4",
        "C8",
    ]
