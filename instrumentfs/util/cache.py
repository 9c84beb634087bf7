"""Named arrays and values on disk, under keys. Safe to delete and to share between runs."""

import json
import os
import sqlite3
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import numpy as np
import platformdirs

from ..errors import warn

# Under each name, an array or anything that JSON can hold.
Record = dict[str, Any]

# The number changes when decoding, splitting or this layout does; feature sets have their own.
_FILE_NAME = "features-12.sqlite"
_TABLES = {"records": "header, arrays", "files": "digest, stamp"}
_WAIT_SECONDS = 30
_KEYS_PER_QUERY = 500


def cache_folder() -> Path:
    return Path(os.environ.get("INSTRUMENTFS_CACHE") or platformdirs.user_cache_dir("instrumentfs"))


class Cache:
    """A failing cache never fails a run: a damaged one is rebuilt, any other is left alone."""

    def __init__(self, enabled: bool = True) -> None:
        self._path = cache_folder() / _FILE_NAME
        self._enabled = enabled
        self._database: sqlite3.Connection | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._close()

    def get(self, keys: list[bytes]) -> Iterator[tuple[bytes, Record]]:
        """The records that are there and intact, with their keys. Arrays are read-only."""
        for key, header, arrays, _ in self._select("records", keys):
            yield key, _decoded(header, arrays)

    def put(self, records: Mapping[bytes, Mapping[str, Any]]) -> None:
        self._insert("records", [(key, *_encoded(record)) for key, record in records.items()])

    def get_digests(self, paths: list[str]) -> dict[str, tuple[bytes, bytes]]:
        """The digest and stamp that each known file had when it was last read."""
        rows = self._select("files", list(map(os.fsencode, paths)))
        return {os.fsdecode(row[0]): (row[1], row[2]) for row in rows}

    def put_digests(self, files: Mapping[str, tuple[bytes, ...]]) -> None:
        self._insert("files", [(os.fsencode(path), *each) for path, each in files.items()])

    def _select(self, table: str, keys: list[bytes]) -> list[tuple[Any, ...]]:
        rows: list[tuple[Any, ...]] = []
        keys = sorted(keys)  # neighbours in the index share its pages

        def read(database: sqlite3.Connection) -> None:
            for start in range(0, len(keys), _KEYS_PER_QUERY):
                wanted = keys[start : start + _KEYS_PER_QUERY]
                query = f"SELECT * FROM {table} WHERE key IN ({','.join('?' * len(wanted))})"
                rows.extend(filter(_is_intact, database.execute(query, wanted)))

        self._attempt(read)
        return rows

    def _insert(self, table: str, rows: Sequence[tuple[bytes, ...]]) -> None:
        """Store the rows, each with its checksum, in one transaction."""

        def write(database: sqlite3.Connection) -> None:
            query = f"INSERT OR REPLACE INTO {table} VALUES (?{', ?' * len(rows[0])})"
            with database:
                database.executemany(query, [(*row, _checksum(row)) for row in rows])

        if rows:
            self._attempt(write)

    def _attempt(self, action: Callable[[sqlite3.Connection], None], rebuild: bool = True) -> None:
        if not self._enabled:
            return
        try:
            action(self._open())
        except (sqlite3.Error, OSError, UnicodeError) as error:
            self._close()
            if rebuild and _is_damage(error):
                self._warn("was damaged, and is being rebuilt")
                for suffix in ("", "-journal"):
                    with suppress(OSError):
                        self._path.with_name(_FILE_NAME + suffix).unlink()
                self._attempt(action, rebuild=False)
            else:
                self._enabled = False
                self._warn(f"cannot be used ({error}); going on without it")

    def _open(self) -> sqlite3.Connection:
        if self._database is None:
            self._path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(self._path, timeout=_WAIT_SECONDS)
            self._database.text_factory = bytes
            # The journal covers a killed process, and the checksums a power cut.
            self._database.execute("PRAGMA synchronous = OFF")
            for table, columns in _TABLES.items():
                self._database.execute(
                    f"CREATE TABLE IF NOT EXISTS {table} (key BLOB PRIMARY KEY, {columns}, crc)"
                )
        return self._database

    def _close(self) -> None:
        if self._database is not None:
            self._database.close()
            self._database = None

    def _warn(self, what: str) -> None:
        warn(f"the cache in {self._path.parent} {what}")


def _encoded(record: Mapping[str, Any]) -> tuple[bytes, bytes]:
    """JSON of the plain values and of each array's type and shape; and the arrays' bytes."""
    arrays = {name: x for name, x in record.items() if isinstance(x, np.ndarray)}
    plain = {name: x for name, x in record.items() if name not in arrays}
    layout = [(name, array.dtype.str, array.shape) for name, array in arrays.items()]
    return json.dumps([plain, layout]).encode(), b"".join(x.tobytes() for x in arrays.values())


def _decoded(header: bytes, content: bytes) -> Record:
    (record, layout), offset = json.loads(header.decode()), 0
    for name, dtype, shape in layout:
        record[name] = array = np.ndarray(shape, dtype, content, offset)
        offset += array.nbytes
    return record


def _checksum(fields: Sequence[bytes]) -> int:
    checksum = 0
    for field in fields:
        checksum = zlib.crc32(field, checksum)
    return checksum


def _is_intact(row: tuple[Any, ...]) -> bool:
    try:
        return _checksum(row[:-1]) == row[-1]
    except TypeError:  # damage can change a field's type
        return False


def _is_damage(error: Exception) -> bool:
    damage = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR)
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    return code in damage or isinstance(error, UnicodeError)
