"""The model file: a ZIP archive of `model.json` and one `.npy` file for each array."""

import io
import json
import math
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..audio.limits import MAX_NOTE_SECONDS, MIN_NOTE_SECONDS
from ..errors import InputError
from ..features.catalogue import FEATURE_SETS
from ..features.spec import FeatureSpec
from ..util.output import PathLike, to_json, write_output
from ..util.wording import MULTI_LABEL
from .calibration import Calibration
from .categories.categoriser import N_OWN_VALUES, PROFILE_VERSION, Categoriser, LoopLayers
from .categories.names import CATEGORIES
from .network import FINGERPRINT_SIZE, Exemplars, Network

FORMAT, FORMAT_VERSION = "instrumentfs-model", 2
LABELS_VERSION = 3  # of a model that lists labels, which an earlier release must refuse
BUNDLED_CATEGORISER = Path(__file__).with_name("categories") / "bundled.zip"

_HEADER = "model.json"
_SIGNATURES, _SIGNATURE_BYTES = "signatures-1.bin", 512  # a new layout would take a new name
_FALLBACK, _CATEGORIES, _LOOPS = "fallback/", "categories/", "loops/"
_EXEMPLAR_ARRAYS = ("exemplar_values", "exemplar_labels")
_MAX_BYTES = 256 << 20
_PLAIN_FIELDS = ("classes", "target", "features", "estimate", "training")
_KINDS_OF_CLASSES = ({()}, {("family",)}, {("family", "instrument")})
_DAMAGED_FILE_ERRORS = (
    *(zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, MemoryError),
    *(ValueError, TypeError, LookupError, AttributeError, OverflowError),
)


class LabelLayer(NamedTuple):
    """The arrays of a `LabelModel`."""

    mean: np.ndarray  # features
    scale: np.ndarray
    weights: np.ndarray  # features x labels
    bias: np.ndarray  # labels
    thresholds: np.ndarray


def protect_other_files(path: PathLike) -> None:
    """A model may have any name, so refuse to write one over a file that is something else."""
    file = Path(path).expanduser()
    if not file.is_file() or not file.stat().st_size or file.suffix.lower() == ".ifs":
        return
    with suppress(zipfile.BadZipFile), zipfile.ZipFile(file) as archive:
        if _HEADER in archive.namelist():
            return
    raise InputError(
        f"{file} is an input or another file of yours, and not a model, so it is left alone; "
        "choose a name that ends in .ifs"
    )


def write_model(fields: dict[str, Any], path: PathLike) -> None:
    """Write the fields of a `Model`. The same model always gives the same bytes."""
    protect_other_files(path)
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        _write(archive, "", fields)
        if fields["categoriser"]:
            _write_categoriser(archive, fields["categoriser"])
        if fields["loops"]:
            _write_arrays(archive, _LOOPS, fields["loops"]._asdict(), None)
    write_output(path, content.getvalue(), f"model of {to_json(fields['classes'])}")


def write_label_model(fields: dict[str, Any], path: PathLike) -> None:
    protect_other_files(path)
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        _write(archive, "", fields)
    write_output(path, content.getvalue(), f"model of {to_json(fields['classes'])}")


def write_categoriser(categoriser: Categoriser, path: PathLike) -> None:
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        _write_categoriser(archive, categoriser)
    write_output(path, content.getvalue(), "categoriser")


def _write_categoriser(archive: zipfile.ZipFile, categoriser: Categoriser) -> None:
    header = {"profile_version": PROFILE_VERSION, "categories": CATEGORIES} | {
        name: getattr(categoriser, name) for name in ("temperature", "min_confidence", "estimate")
    }
    archive.writestr(zipfile.ZipInfo(_CATEGORIES + _HEADER), to_json(header))
    _write_arrays(archive, _CATEGORIES, categoriser.network._asdict(), categoriser.exemplars)


def _write(archive: zipfile.ZipFile, folder: str, fields: dict[str, Any]) -> None:
    spec = fields["spec"]
    keys = ("feature_versions", "own_features", "own_probes", "embeddings")
    parts = {key: value for key, value in spec.record().items() if key in keys}
    is_plain = list(parts["feature_versions"]) == [spec.features] and "embeddings" not in parts
    header = {
        "format": FORMAT,
        "format_version": FORMAT_VERSION,
        "feature_set": {"name": spec.features, "version": spec.version}
        | ({} if is_plain else parts),
        "settings": {"keep_level": spec.keep_level},
    }
    if isinstance(fields["network"], LabelLayer):
        header |= {
            "format_version": LABELS_VERSION,
            "task": MULTI_LABEL,
            "seconds": fields["seconds"],
        }
    else:
        header |= {"calibration": fields["calibration"]._asdict(), "meanings": fields["taxa"]}
    header |= {name: fields[name] for name in (*_PLAIN_FIELDS, "traits") if name in fields}
    archive.writestr(zipfile.ZipInfo(folder + _HEADER), to_json(header))
    arrays = fields["network"]._asdict() | {"learnt": fields["fingerprints"]}
    _write_arrays(archive, folder, arrays, fields.get("exemplars"))
    if fields["signatures"] is not None:
        archive.writestr(zipfile.ZipInfo(folder + _SIGNATURES), fields["signatures"].tobytes())
    if fields.get("fallback"):
        _write(archive, folder + _FALLBACK, fields["fallback"])


def _write_arrays(
    archive: zipfile.ZipFile, folder: str, arrays: dict[str, Any], exemplars: Exemplars | None
) -> None:
    arrays = arrays | dict(zip(_EXEMPLAR_ARRAYS, exemplars or (), strict=False))
    for name, array in arrays.items():
        if array is not None:
            np.save(content := io.BytesIO(), _compact(array), allow_pickle=False)
            archive.writestr(zipfile.ZipInfo(f"{folder}{name}.npy"), content.getvalue())


def _compact(array: np.ndarray) -> np.ndarray:
    """Half precision if that loses nothing, and otherwise single."""
    with np.errstate(over="ignore"):
        halved = array.astype("<f2")
    return halved if np.array_equal(halved, array) else array.astype("<f4")


def read_model(path: Path) -> dict[str, Any]:
    """The checked fields of a `LabelModel`; or of a `Model`, with any `fallback`'s."""
    try:
        file = path.open("rb")
    except OSError as error:
        raise InputError(f"cannot open the model {path}: {error.strerror}") from error
    try:
        with file, zipfile.ZipFile(file) as archive:
            _require(sum(each.file_size for each in archive.infolist()) <= _MAX_BYTES, "size")
            if isinstance((fields := _read(archive, "", path))["network"], LabelLayer):
                return fields
            if _CATEGORIES + _HEADER in archive.namelist():
                fields["categoriser"] = _read_categoriser(archive, path)
            if layers := _arrays(archive, _LOOPS, LoopLayers._fields):
                fields["loops"] = _loop_layers(LoopLayers(**layers), fields)
            return fields
    except InputError:
        raise
    except _DAMAGED_FILE_ERRORS as error:
        raise InputError(
            f"{path} is damaged, or is not an instrumentfs model ({error}); copy or train it again"
        ) from error


def _read(archive: zipfile.ZipFile, folder: str, path: Path) -> dict[str, Any]:
    header = json.loads(archive.read(folder + _HEADER))
    _check_version(header, path)
    if header.get("task") == MULTI_LABEL and not folder:
        fields = _label_fields(header, _arrays(archive, "", (*LabelLayer._fields, "learnt")))
    else:
        network, exemplars, learnt = _read_arrays(archive, folder)
        fields = _fields(header, network) | {"fingerprints": learnt}
        fields["exemplars"] = _exemplars(network, *exemplars) if exemplars else None
        has_fallback = folder + _FALLBACK + _HEADER in archive.namelist()
        fields["fallback"] = _read(archive, folder + _FALLBACK, path) if has_fallback else None
    if folder + _SIGNATURES in archive.namelist():
        content = archive.read(folder + _SIGNATURES)
        fields["signatures"] = np.frombuffer(content, np.uint8).reshape(-1, _SIGNATURE_BYTES)
    return fields


@cache
def bundled_categoriser() -> Categoriser:
    with zipfile.ZipFile(BUNDLED_CATEGORISER) as archive:
        return _read_categoriser(archive, BUNDLED_CATEGORISER)


def _read_categoriser(archive: zipfile.ZipFile, path: Path) -> Categoriser:
    header = json.loads(archive.read(_CATEGORIES + _HEADER))
    if header["profile_version"] > PROFILE_VERSION:
        raise InputError(f"{path} has categories from a newer instrumentfs; upgrade to open it")
    _require(tuple(header["categories"]) == CATEGORIES, "categories")
    network, exemplars, _ = _read_arrays(archive, _CATEGORIES)
    n_values = N_OWN_VALUES + len(FeatureSpec.of("broad").names)
    _check_network(network, n_values, len(CATEGORIES), 0)
    _require(len(network.output_bias) == len(CATEGORIES), "array shapes")
    temperature, least = float(header["temperature"]), float(header["min_confidence"])
    _require(0 < temperature < math.inf and 0 <= least <= 1, "calibration")
    return Categoriser(
        network, temperature, least, _exemplars(network, *exemplars), header["estimate"]
    )


def _read_arrays(
    archive: zipfile.ZipFile, folder: str
) -> tuple[Network, list[np.ndarray], np.ndarray | None]:
    """The network, any arrays of its exemplars, and any fingerprints of its training notes."""
    arrays = _arrays(archive, folder, (*Network._fields, *_EXEMPLAR_ARRAYS, "learnt"))
    exemplars = [arrays.pop(name) for name in _EXEMPLAR_ARRAYS if name in arrays]
    learnt = arrays.pop("learnt", None)
    _require(learnt is None or learnt.shape[1:] == (FINGERPRINT_SIZE,), "array shapes")
    return Network(**arrays), exemplars, learnt


def _arrays(archive: zipfile.ZipFile, folder: str, names: Iterable[str]) -> dict[str, np.ndarray]:
    """Those of the named arrays that are there."""
    arrays = {}
    for name in names:
        if (member := f"{folder}{name}.npy") in archive.namelist():
            array = np.load(io.BytesIO(archive.read(member)), allow_pickle=False)
            _require(array.dtype in ("<f2", "<f4"), "numbers")
            arrays[name] = array.astype(np.float32)
    _require(all(np.isfinite(each).all() for each in arrays.values()), "numbers")
    return arrays


def _loop_layers(layers: LoopLayers, fields: dict[str, Any]) -> LoopLayers:
    (units, most), outputs = fields["network"].output_weights.shape, len(layers.bias)
    of_categories = fields["categoriser"].network.output_weights.shape
    shapes = [(units, outputs), (outputs,), of_categories, of_categories[1:]]
    _require([each.shape for each in layers] == shapes and 2 < outputs <= most, "array shapes")
    return layers


def _check_version(header: dict[str, Any], path: Path) -> None:
    _require(header["format"] == FORMAT and header["format_version"] >= 1, "format")
    if header["format_version"] > (
        LABELS_VERSION if header.get("task") == MULTI_LABEL else FORMAT_VERSION
    ):
        needs = f"model format {header['format_version']}"
    elif set(header["feature_set"]["name"].split("+")) - {
        *FEATURE_SETS,
        *header["feature_set"].get("own_features", ()),
        *header["feature_set"].get("embeddings", ()),
    }:
        needs = f"the {header['feature_set']['name']!r} features"
    else:
        return
    raise InputError(f"{path} uses {needs}, from a newer instrumentfs; upgrade to open it")


def _spec(header: dict[str, Any]) -> FeatureSpec:
    made = header["feature_set"]
    record = {"feature_set": made["name"], "feature_versions": {made["name"]: int(made["version"])}}
    spec = FeatureSpec.recorded(record | made | {"keep_level": header["settings"]["keep_level"]})
    assert spec is not None
    _require(set(header["features"]) <= set(spec.names), "features")
    return spec


def _label_fields(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    learnt, labels, seconds = arrays.pop("learnt"), header["classes"], float(header["seconds"])
    _require(all(isinstance(text, str) for text in [header["target"], *labels]), "names")
    _require(len(set(labels)) == len(labels) > 0, "classes")
    layer, size = LabelLayer(**arrays), (len(header["features"]), len(labels))
    shapes = [size[:1], size[:1], size, size[1:], size[1:]]
    _require([each.shape for each in layer] == shapes, "array shapes")
    _require(learnt.shape[1:] == (FINGERPRINT_SIZE,), "array shapes")
    _require(
        bool((layer.scale > 0).all()) and MIN_NOTE_SECONDS <= seconds <= MAX_NOTE_SECONDS, "numbers"
    )
    own = {"spec": _spec(header), "seconds": seconds, "network": layer, "fingerprints": learnt}
    return own | {name: header[name] for name in _PLAIN_FIELDS}


def _fields(header: dict[str, Any], network: Network) -> dict[str, Any]:
    spec = _spec(header)
    classes, taxa, traits = header["classes"], header["meanings"], header.get("traits", [])
    texts = [header["target"], *classes, *traits, *(x for each in taxa for x in each.values())]
    _require(all(isinstance(text, str) for text in texts), "names")
    _require(len(set(classes)) == len(classes) == len(taxa) > 1, "classes")
    _require({tuple(sorted(each)) for each in taxa} in _KINDS_OF_CLASSES, "classes")
    _check_network(network, len(header["features"]), len(classes), len(traits))
    return {
        "spec": spec,
        "network": network,
        "calibration": _calibration(header["calibration"]),
        "taxa": taxa,
        "traits": traits,
        **{name: header[name] for name in _PLAIN_FIELDS},
    }


def _calibration(stored: dict[str, Any]) -> Calibration:
    known = {key: stored[key] for key in Calibration._fields if stored.get(key) is not None}
    numbers = {key: float(value) for key, value in known.items()}
    _require(all(map(math.isfinite, numbers.values())), "calibration")
    _require(numbers["temperature"] > 0, "calibration")
    return Calibration(**numbers)


def _check_network(network: Network, features: int, classes: int, traits: int) -> None:
    units, outputs = network.output_weights.shape
    shapes: list[Any] = [(features,), (features,), (classes, features)]
    shapes += [(features, units), (units,), (units, outputs), (outputs,)]
    shapes += [(units, traits), (traits,)] if traits else [None, None]
    _require([getattr(each, "shape", None) for each in network] == shapes, "array shapes")
    _require(outputs - classes in (0, 1), "array shapes")
    _require(bool((network.scale > 0).all()), "numbers")


def _exemplars(network: Network, values: np.ndarray, labels: np.ndarray) -> Exemplars:
    _require(labels.ndim == 1 and values.shape == (len(labels), len(network.mean)), "exemplars")
    _require(bool(np.isin(labels, range(len(network.output_bias))).all()), "exemplars")
    return Exemplars(values, labels.astype(np.int64))


def _require(holds: bool, what: str) -> None:
    if not holds:
        raise ValueError(f"wrong {what}")
