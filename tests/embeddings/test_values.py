"""An embedding is what transformers gives when it is called directly, pooled over the note."""

import math
import os
from pathlib import Path

import numpy as np
import pytest
import soxr

import instrumentfs as ifs
from instrumentfs.audio.condition import condition
from signals import RATE

FAMILIES = ["wav2vec2", "hubert", "wavlm", "w2v-bert", "whisper", "ast", "clap", "clap-fused"]


def note(seconds, hz=330):
    time = np.arange(round(seconds * RATE)) / RATE
    wave = np.sin(2 * np.pi * hz * time * (1 + time / 9)) * (1.2 + np.cos(5 * time))
    return (wave + np.random.default_rng(hz).normal(0, 0.02, len(time))).astype(np.float32) / 3


def ours(model, notes, layer=None):
    name = f"hf:{model}" + f":{layer}" * (layer is not None)
    return ifs.TimbreExtractor(name).transform(notes)


def published(name, notes, layer=None):
    if not os.environ.get("INSTRUMENTFS_DOWNLOADS"):
        pytest.skip("INSTRUMENTFS_DOWNLOADS is not set")
    try:
        return ours(name, notes, layer)
    except ifs.InputError as error:
        if "cannot be downloaded" not in str(error):
            raise
        pytest.skip(str(error))


def called_directly(model, samples, layer=None):
    """One note at a time, through the class that the model was saved from."""
    import torch
    import transformers

    extractor = transformers.AutoFeatureExtractor.from_pretrained(model)
    config, rate = transformers.AutoConfig.from_pretrained(model), extractor.sampling_rate
    network = getattr(transformers, config.architectures[0]).from_pretrained(model).eval()
    samples = soxr.resample(samples, RATE, rate)
    inputs, seconds = (
        extractor(samples, sampling_rate=rate, return_tensors="pt"),
        len(samples) / rate,
    )
    kind, at = config.model_type, -1 if layer is None else layer
    with torch.no_grad():
        if kind == "clap":
            output = network.get_audio_features(**inputs, output_hidden_states=True)
            if layer is None:
                return output.pooler_output[0].numpy()
            # The four quarters of the ten seconds lie one below another.
            image = torch.cat(output.hidden_states[layer][0].chunk(4, dim=1), dim=2)
            return image[..., : math.ceil(image.shape[2] * seconds / 10)].mean(dim=(1, 2)).numpy()
        encoder = network.get_encoder() if kind == "whisper" else network.base_model
        output = encoder(**inputs, output_hidden_states=True)
    frames = (output.last_hidden_state if layer is None else output.hidden_states[at])[0].numpy()
    if kind == "whisper":
        return frames[: math.ceil(seconds * 50)].mean(axis=0)
    if kind == "audio-spectrogram-transformer":
        return frames[2:].reshape(3, 29, -1)[:, : math.ceil(29 * seconds / 3)].mean(axis=(0, 1))
    if kind == "wav2vec2-bert":
        return frames[inputs["attention_mask"][0] > 0].mean(axis=0)
    return frames.mean(axis=0)


@pytest.mark.parametrize("layer", [None, 0, 1, -1])
@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_in_a_batch_of_any_lengths(family, layer, tiny):
    notes = [note(0.05), note(1.013), note(2.52, 200), note(1.013, 500)]
    expected = [called_directly(tiny(family), condition(x, RATE).samples, layer) for x in notes]
    assert ours(tiny(family), notes, layer) == pytest.approx(np.array(expected), abs=2e-5)


@pytest.mark.parametrize(("family", "seconds"), [("ast", 5), ("clap", 14), ("whisper", 41)])
def test_all_of_a_long_note_counts(family, seconds, tiny):
    samples = condition(long := note(seconds), RATE).samples
    halves = [called_directly(tiny(family), half) for half in np.array_split(samples, 2)]
    gap = float(np.abs(halves[0] - halves[1]).max())
    assert ours(tiny(family), [long])[0] == pytest.approx(np.mean(halves, axis=0), abs=gap / 10)


@pytest.mark.parametrize("family", ["wav2vec2", "whisper", "ast", "clap"])
def test_batches_that_run_at_once_keep_their_own_layers(family, tiny):
    import torch

    notes, threads = [note(0.3 + n / 50, 200 + 40 * n) for n in range(12)], torch.get_num_threads()
    torch.set_num_threads(4)
    try:
        together = ours(tiny(family), notes, 2)
        assert torch.get_num_threads() == 4
    finally:
        torch.set_num_threads(threads)
    alone = np.vstack([ours(tiny(family), [each], 2) for each in notes])
    assert together == pytest.approx(alone, abs=2e-5)


def test_a_kept_level_reaches_the_model(tiny):
    found = ifs.TimbreExtractor(f"hf:{tiny('whisper')}", keep_level=True).transform([note(1) / 50])
    conditioned = condition(note(1) / 50, RATE, keep_level=True)
    expected = called_directly(tiny("whisper"), conditioned.samples * np.float32(conditioned.gain))
    assert found[0] == pytest.approx(expected, abs=2e-5)


@pytest.mark.parametrize(
    ("name", "layer"), [("openai/whisper-tiny", None), ("facebook/wav2vec2-base-960h", 3)]
)
def test_published_models(name, layer, tiny):
    notes = [note(0.61), note(1.513, 200)]
    found = published(name, notes, layer)
    expected = [called_directly(name, condition(x, RATE).samples, layer) for x in notes]
    assert found == pytest.approx(np.array(expected), abs=1e-3)


def test_version_1_keeps_its_values(tiny):
    """Stored tables and models rely on this: another way of pooling needs a new version."""
    stored = ifs.read_table(Path(__file__).parents[1] / "stored/record-1-embedding.csv")[:2]
    found = published("openai/whisper-tiny", [ifs.demo_notes() / x for x in stored["path"]])
    assert found[:, :4] == pytest.approx(stored.filter(like="whisper").to_numpy(), abs=5e-3)
