"""Run a pretrained model on notes, and pool its frames into one row for each."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import soxr

from ...audio.condition import RATE
from ...errors import InputError
from .files import NEEDS_EXTRA, first_line, model_folder
from .naming import Embedding

try:
    import torch
    import transformers
except ImportError as error:
    raise InputError(f"{NEEDS_EXTRA} ({error})") from error

_AST, _CLAP = "audio-spectrogram-transformer", "clap_audio_model"
_AST_HOP_SECONDS = 0.01
_LONGEST_SECONDS = 30  # of a piece, for a model with no window of its own
_NOTES_AT_ONCE = 64  # whose inputs are held in memory
_CPU_BATCH, _GPU_BATCH = 2, 16
_UNUSED_WEIGHTS = ("decoder.", "masked_spec_embed")


class _Piece(NamedTuple):
    """A note, or one window of a long one, as the model's inputs."""

    note: int
    seconds: float
    inputs: dict[str, Any]  # each a tensor with a batch of one
    real_share: float  # of the inputs' length; the rest is padding


def embed(embedding: Embedding, notes: Sequence[np.ndarray]) -> np.ndarray:
    """A float32 row for each note's samples at `RATE`. The embedding must be pinned."""
    folder = model_folder(embedding)
    try:
        encoder = _load(folder, embedding.revision, embedding.layer)
        parts = (notes[n : n + _NOTES_AT_ONCE] for n in range(0, len(notes), _NOTES_AT_ONCE))
        return np.vstack([encoder.embed(part, embedding.layer) for part in parts])
    except InputError as error:
        raise InputError(f"{embedding.source} {error}") from error
    except Exception as error:  # each architecture fails in its own way
        raise InputError(
            f"transformers cannot run {embedding.source} as an audio encoder ({first_line(error)})"
        ) from error


class _Encoder:
    def __init__(self, model: Any, extractor: Any) -> None:
        accelerator = torch.accelerator.current_accelerator(check_available=True)
        self._device = accelerator.type if accelerator else "cpu"
        self._batch_size = _GPU_BATCH if accelerator else _CPU_BATCH
        self._model, self._extractor = model.to(self._device).eval(), extractor
        self._kind, self._rate = model.config.model_type, extractor.sampling_rate
        if self._kind == _AST:
            self._window = round(extractor.max_length * _AST_HOP_SECONDS * self._rate)
        elif self._kind == _CLAP:
            self._window = extractor.nb_max_samples
        else:
            self._window = getattr(extractor, "n_samples", _LONGEST_SECONDS * self._rate)

    def embed(self, notes: Sequence[np.ndarray], layer: int | None) -> np.ndarray:
        """Only inputs of one shape share a batch, since more padding would change their values."""
        by_shape = defaultdict(list)
        for number, samples in enumerate(notes):
            for piece in self._pieces(number, samples):
                by_shape[tuple(each.shape for each in piece.inputs.values())].append(piece)
        batches = [
            pieces[first : first + self._batch_size]
            for pieces in by_shape.values()
            for first in range(0, len(pieces), self._batch_size)
        ]
        rows, weights = defaultdict(list), defaultdict(list)
        for batch, found in zip(batches, self._run_all(batches, layer), strict=True):
            for piece, row in zip(batch, found, strict=True):
                rows[piece.note].append(row)
                weights[piece.note].append(piece.seconds)
        means = [np.average(rows[n], axis=0, weights=weights[n]) for n in range(len(notes))]
        return np.array(means, np.float32)

    def _pieces(self, note: int, samples: np.ndarray) -> Iterator[_Piece]:
        """A long note is cut into equal pieces, where the extractor would drop or pick a part."""
        samples = soxr.resample(samples, RATE, self._rate)
        for part in np.array_split(samples, math.ceil(len(samples) / self._window)):
            options = {"sampling_rate": self._rate, "return_tensors": "pt"}
            if self._kind in (_AST, _CLAP):
                inputs, share = self._extractor(part, **options), len(part) / self._window
            else:
                inputs = self._extractor(part, **options, return_attention_mask=True)
                share = float(inputs["attention_mask"].double().mean())
                if share == 1:
                    del inputs["attention_mask"]  # which would only slow the model
            yield _Piece(note, len(part) / self._rate, dict(inputs), share)

    def _run_all(self, batches: list[list[_Piece]], layer: int | None) -> list[np.ndarray]:
        """On a CPU, a batch for each core is quicker than all the cores on each batch."""
        cores = torch.get_num_threads()
        at_once = min(cores, len(batches)) if self._device == "cpu" else 1
        share_cores = partial(torch.set_num_threads, cores // at_once)
        try:
            with ThreadPoolExecutor(at_once, initializer=share_cores) as pool:
                return list(pool.map(lambda batch: self._run(batch, layer), batches))
        finally:
            torch.set_num_threads(cores)

    def _run(self, batch: list[_Piece], layer: int | None) -> np.ndarray:
        inputs = {}
        for name in batch[0].inputs:
            joined = torch.cat([piece.inputs[name] for piece in batch])
            kind = torch.float32 if joined.is_floating_point() else joined.dtype
            inputs[name] = joined.to(self._device, kind)
        with torch.inference_mode():
            output = self._model(**inputs, output_hidden_states=layer is not None)
            if self._kind == _CLAP and layer is None:
                return torch.nn.functional.normalize(output.audio_embeds).cpu().numpy()
            states = output.last_hidden_state if layer is None else _layer(output, layer)
            frames = self._by_time(states)
            real = (math.ceil(round(piece.real_share * frames.shape[1], 6)) for piece in batch)
            means = [each[:count].mean(dim=0) for each, count in zip(frames, real, strict=True)]
            return torch.stack(means).cpu().numpy()

    def _by_time(self, states: Any) -> Any:
        """As batch x time x features. Patches of a spectrogram are averaged over frequency."""
        config = self._model.config
        if self._kind == _AST:  # two summary tokens, and then each band's patches
            bands = (config.num_mel_bins - config.patch_size) // config.frequency_stride + 1
            return states[:, 2:].unflatten(1, (bands, -1)).mean(dim=1)
        if self._kind == _CLAP:  # an image, in which parts of the time lie one below another
            parts = config.spec_size // config.num_mel_bins
            return states.unflatten(2, (parts, -1)).mean(dim=3).flatten(2).transpose(1, 2)
        return states


def _layer(output: Any, layer: int) -> Any:
    if not -len(layers := output.hidden_states) <= layer < len(layers):
        raise InputError(f"has the layers 0 to {len(layers) - 1}, and no layer {layer}")
    return layers[layer]


@lru_cache(4)
def _load(folder: Path, revision: str, layer: int | None) -> _Encoder:
    safely = {"local_files_only": True, "trust_remote_code": False}
    with _quiet():
        try:
            config = transformers.AutoConfig.from_pretrained(folder, **safely)
            extractor = transformers.AutoFeatureExtractor.from_pretrained(folder, **safely)
        except ValueError as error:
            if "trust_remote_code" in str(error):
                raise InputError("needs code from its repository, which is never run") from error
            raise
        architecture = transformers.AutoModel
        if config.model_type in ("clap", _CLAP):  # without its half for text
            config = getattr(config, "audio_config", config)
            architecture = transformers.ClapAudioModelWithProjection
        elif layer is not None and 0 <= layer < config.num_hidden_layers:
            # One more is kept, since the last layer's output may be normalised.
            config.num_hidden_layers = layer + 1
        # A config could otherwise name a repository of attention kernels.
        options = {"attn_implementation": None, "dtype": torch.float32, "output_loading_info": True}
        model, report = architecture.from_pretrained(folder, config=config, **options, **safely)
    weights = (name for name, _ in model.named_parameters() if not name.startswith(_UNUSED_WEIGHTS))
    if missing := set(report["missing_keys"]).intersection(weights):
        raise InputError(f"lacks weights such as {min(missing)}, so its values would be random")
    return _Encoder(model.get_encoder() if config.is_encoder_decoder else model, extractor)


@contextmanager
def _quiet() -> Iterator[None]:
    """Without the progress bar, or the report on a head that is not needed."""
    logging = transformers.utils.logging
    level, has_bars = logging.get_verbosity(), logging.is_progress_bar_enabled()
    logging.set_verbosity_error()
    logging.disable_progress_bar()
    try:
        yield
    finally:
        logging.set_verbosity(level)
        if has_bars:
            logging.enable_progress_bar()
