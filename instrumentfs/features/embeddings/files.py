"""Find a pretrained model's files, and download them if the user named it."""

import hashlib
import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from ...errors import InputError
from .naming import PREFIX, Embedding

NEEDS_EXTRA = (
    f'{PREFIX} features need the extra "embeddings": pip install "instrumentfs[embeddings]"'
)

_PREPROCESSORS = ["preprocessor_config.json", "processor_config.json"]
_SETTINGS = ["config.json", *_PREPROCESSORS]
# The formats of weights, best first. Transformers runs no code from either.
_WEIGHTS = [
    [f"{stem}.{kind}", f"{stem}-*-of-*.{kind}", f"{stem}.{kind}.index.json"]
    for stem, kind in [("model", "safetensors"), ("pytorch_model", "bin")]
]

_log = logging.getLogger(__name__)


def pinned(embedding: Embedding) -> Embedding:
    """With the revision by which its values are cached and recorded. No weights are downloaded."""
    if embedding.is_pinned:
        return embedding
    _check_extra()
    folder = Path(embedding.source) if embedding.is_folder else _download_settings(embedding)
    _check_is_for_audio(folder, embedding)
    return replace(embedding, revision=_checksum(folder) if embedding.is_folder else folder.name)


def model_folder(embedding: Embedding) -> Path:
    """Where a pinned model's settings and weights are."""
    _check_extra()
    if embedding.is_folder:
        return _own_folder(embedding)
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    source, revision = embedding.source, embedding.revision
    config = try_to_load_from_cache(source, _SETTINGS[0], revision=revision)
    if isinstance(config, str) and _is_whole(Path(config).parent):
        return Path(config).parent
    if not embedding.may_download:
        raise InputError(
            f"this needs the pretrained model {source}, which is not on this computer, and nothing "
            "is downloaded unless you name it. If you trust it, download it from huggingface.co "
            f"with: instrumentfs features --features {PREFIX}{source}@{revision}"
        )
    _check_is_for_audio(_download_settings(embedding), embedding)
    _log.info("Downloading %s from huggingface.co.", source)
    for patterns in _WEIGHTS:
        with _downloading(source):
            folder = Path(snapshot_download(source, revision=revision, allow_patterns=patterns))
        if _weights(folder):
            return folder
    raise InputError(f"{source} has no weights that transformers reads")


def _check_extra() -> None:
    with suppress(ImportError):
        if find_spec("torch") and find_spec("transformers"):
            return
    raise InputError(NEEDS_EXTRA)


@cache
def _download_settings(embedding: Embedding) -> Path:
    """The revision's folder in the Hugging Face cache. It is named after the commit."""
    from huggingface_hub import errors, hf_hub_download

    source, revision = embedding.source, embedding.revision or None
    with _downloading(source):
        folder = Path(hf_hub_download(source, _SETTINGS[0], revision=revision)).parent
        for name in _PREPROCESSORS:
            if not _files(folder, _PREPROCESSORS):
                with suppress(errors.RemoteEntryNotFoundError):
                    hf_hub_download(source, name, revision=folder.name)
    return folder


@contextmanager
def _downloading(source: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # the kinds differ with the version of its HTTP library
        raise InputError(
            f"{source} is no folder here, and cannot be downloaded from huggingface.co "
            f"({first_line(error.__cause__ or error)}); check its name and your connection, or "
            f"give {PREFIX}FOLDER"
        ) from error


def first_line(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


def _check_is_for_audio(folder: Path, embedding: Embedding) -> None:
    if not (folder / _SETTINGS[0]).is_file():
        raise InputError(f"{embedding.source} has no config.json, so it is no transformers model")
    if not any(b"sampling_rate" in file.read_bytes() for file in _files(folder, _PREPROCESSORS)):
        raise InputError(
            f"{embedding.source} is not an audio model: it has no feature extractor for sound. If "
            "it is one of yours, save its feature extractor in the same folder"
        )


def _own_folder(embedding: Embedding) -> Path:
    """The recorded folder, or one of its name in the current folder, if its model is the same."""
    places = Path(embedding.source), Path(embedding.short_name)
    folders = [each for each in places if (each / _SETTINGS[0]).is_file()]
    if same := [each for each in folders if _checksum(each) == embedding.revision]:
        return same[0].absolute()
    change = "has changed since" if folders else "is no longer where it was when"
    raise InputError(
        f"the pretrained model {embedding.source} {change} the features were made; put the "
        f"original there or in the current folder, as {embedding.short_name}"
    )


def _files(folder: Path, patterns: list[str]) -> list[Path]:
    return sorted(file for pattern in patterns for file in folder.glob(pattern))


def _weights(folder: Path) -> list[Path]:
    return next(filter(None, (_files(folder, patterns) for patterns in _WEIGHTS)), [])


def _is_whole(folder: Path) -> bool:
    """Whether a download is complete. Shards are named as in `model-00001-of-00003`."""
    weights = _weights(folder)
    shards = [int(x.stem.rpartition("-of-")[2]) for x in weights if "-of-" in x.stem]
    has_weights = len(weights) > max(shards, default=0) and weights[0].suffix != ".json"
    return has_weights and bool(_files(folder, _PREPROCESSORS))


def _checksum(folder: Path) -> str:
    files = [*_files(folder, _SETTINGS), *_weights(folder)]
    try:
        digests = (_digest(file, file.stat().st_size, file.stat().st_mtime_ns) for file in files)
        return hashlib.sha256(b"".join(digests)).hexdigest()
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error


@cache
def _digest(path: Path, *stamp: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()
