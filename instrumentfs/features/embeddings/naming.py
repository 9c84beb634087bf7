"""Which pretrained model a name such as `hf:openai/whisper-tiny:2` stands for."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PureWindowsPath
from typing import Any, Self

from ...errors import InputError

PREFIX = "hf:"

_MOST_COLUMNS = 65_536
_WITH_LAYER = re.compile(r"(.*?)(?::(-?\d+))?", re.S)
_HUB_NAME = re.compile(r"(\w[\w.-]*(?:/\w[\w.-]*)?)(?:@([\w./-]+))?", re.A)
_CHECKSUM = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")


@dataclass(frozen=True)
class Embedding:
    """A model on the Hugging Face Hub, or in a folder, and one of its layers.

    Once it is pinned, `revision` is the Hub's commit or the checksum of the folder's model.
    """

    source: str
    is_folder: bool
    revision: str = ""
    layer: int | None = None  # None is the model's own output
    size: int = 0  # its number of columns, once it has run
    # Whether the user named it. One that a file names is never downloaded.
    may_download: bool = field(default=False, compare=False)

    @classmethod
    def named(cls, text: str) -> Self:
        """From `hf:NAME`, `hf:NAME@REVISION` or `hf:FOLDER`, with or without `:LAYER` after it."""
        source, layer = _source_and_layer(text)
        if folder := _folder(source):
            return cls(folder, True, layer=layer)
        if not (on_hub := _HUB_NAME.fullmatch(source)):
            raise InputError(
                f"{text!r} names no folder, and no model such as {PREFIX}openai/whisper-tiny"
            )
        return cls(on_hub[1], False, on_hub[2] or "", layer, may_download=True)

    @classmethod
    def recorded(cls, record: Mapping[str, Any]) -> Self:
        """From `record`. A damaged one raises ValueError, TypeError or LookupError."""
        source, is_folder, layer = record["source"], record["is_folder"], record["layer"]
        found = cls(source, is_folder, record["revision"], layer, record["size"])
        is_source = isinstance(source, str) and (is_folder is True or _HUB_NAME.fullmatch(source))
        has_numbers = isinstance(layer, int | None) and found.size in range(1, _MOST_COLUMNS)
        if not (is_source and has_numbers and found.is_pinned):
            raise ValueError("wrong embedding")
        return found

    def record(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "may_download"}

    @property
    def is_pinned(self) -> bool:
        return bool(_CHECKSUM.fullmatch(self.revision))

    @property
    def short_name(self) -> str:
        return PureWindowsPath(self.source).name  # which splits at either slash

    @property
    def columns(self) -> list[str]:
        """As in `whisper_tiny_1`, or `whisper_tiny_layer2_1`."""
        layer = "" if self.layer is None else f"_layer{self.layer}".replace("-", "_minus")
        stem = re.sub(r"\W+", "_", self.short_name).strip("_") + layer
        return [f"{stem}_{number}" for number in range(1, self.size + 1)]

    @property
    def summary(self) -> str:
        part = "the output" if self.layer is None else f"layer {self.layer}"
        return f"{part} of the pretrained model {self.short_name}"


def is_embedding_name(text: str) -> bool:
    return text[: len(PREFIX)].casefold() == PREFIX


def set_name(text: str) -> str:
    """The name under which a set is recorded. It holds nothing that joins two names."""
    if not is_embedding_name(text):
        return text.casefold()
    source, layer = _source_and_layer(text)
    source = re.sub("[+,]", "_", PureWindowsPath(source).as_posix())  # without ./ or a last slash
    return PREFIX + (source if layer is None else f"{source}:{layer}")


def split_names(text: str) -> list[str]:
    """The names that `+` or commas join. The last may be a folder with those in its path."""
    parts = re.split("([+,])", text)
    for first in range(0, len(parts), 2):
        rest = "".join(parts[first:]).strip()
        if is_embedding_name(rest) and _folder(_source_and_layer(rest)[0]):
            return [*map(str.strip, parts[:first:2]), rest]
    return [*map(str.strip, parts[::2])]


def _source_and_layer(text: str) -> tuple[str, int | None]:
    found = _WITH_LAYER.fullmatch(text[len(PREFIX) :].strip())
    assert found
    return found[1], int(found[2]) if found[2] else None


def _folder(source: str) -> str | None:
    path = os.path.expanduser(source)  # noqa: PTH111 (these never raise)
    return os.path.realpath(path) if os.path.isdir(path) else None  # noqa: PTH112
