"""Write files and folders whole or not at all.

A dataclass of arrays is kept as a folder of .npy files, which never changes and which every process maps into memory.
"""

import json
import os
import secrets
import shutil
import threading
import time
import typing
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields, is_dataclass
from functools import cache
from pathlib import Path
from types import SimpleNamespace, UnionType
from typing import Any, TypeVar

import numpy as np
import scipy.sparse as sp
from numpy.typing import NDArray

from anchorlab.core.index.long_arrays import keep_small, mapped, take_file

T = TypeVar("T")

_MANIFEST = "manifest.json"
_SPARSE = {"csr": sp.csr_array, "csc": sp.csc_array}
_CHUNK_BYTES = 1 << 20
_ABANDONED_SECONDS = 6 * 3600  # since a draft was last written to
# NumPy reads a header with ast.parse, which on Python 3.11 can raise SystemError if two threads are in it at once.
_READING_HEADER = threading.Lock()


class DamagedError(Exception):
    """The folder is missing, incomplete, altered, or in the layout of another release."""


def save(value: object, folder: Path) -> None:
    """Write the folder whole or not at all. If another process has written it meanwhile, theirs stays."""
    draft = folder.with_name(f".{folder.name}.{secrets.token_hex(4)}")
    draft.mkdir()
    try:
        (draft / "value.json").write_text(json.dumps(_encode(value, draft, "")), "utf-8")
        checksums = {file.name: _checksum(file) for file in draft.iterdir()}
        (draft / _MANIFEST).write_text(json.dumps(checksums), "utf-8")
        try:
            draft.rename(folder)
        except OSError:
            if not folder.is_dir():
                raise
    finally:
        remove(draft)


def load(kind: type[T], folder: Path) -> T:
    """Check a saved folder against its checksums, and map its arrays into memory."""
    try:
        for name, checksum in json.loads((folder / _MANIFEST).read_bytes()).items():
            if _checksum(folder / name) != checksum:
                raise DamagedError(folder / name)
        return typing.cast(T, _decode(json.loads((folder / "value.json").read_bytes()), kind, folder))
    except (FileNotFoundError, ValueError, KeyError) as error:
        raise DamagedError(folder) from error


def remove(folder: Path) -> None:
    """Delete a folder if that can be done. Windows refuses while a file is mapped; the next clean-up tries again."""
    shutil.rmtree(folder, ignore_errors=True)


def drafts_in(folder: Path) -> list[Path]:
    """At any depth: the folders that are being written, or whose writer was killed."""
    return [Path(parent, name) for parent, names, _ in os.walk(folder) for name in names if name.startswith(".")]


def keep_newest(folders: Iterable[Path], count: int) -> None:
    """Delete all but the most recently changed of the folders."""
    with suppress(FileNotFoundError):  # another process is at it too
        for folder in sorted(folders, key=lambda path: path.stat().st_mtime)[:-count]:
            remove(folder)


def _checksum(file: Path) -> int:
    checksum = 0
    with file.open("rb") as opened:
        while chunk := opened.read(_CHUNK_BYTES):
            checksum = zlib.crc32(chunk, checksum)
    return checksum


def _write(array: NDArray[Any], path: Path) -> None:
    """An array that is in a file of its own already is moved, where the system allows that of a mapped file."""
    if written := take_file(array):
        with suppress(OSError):
            written.rename(path)
            return
    with path.open("wb") as file:

        def write(content: bytes) -> None:
            file.write(content)
            keep_small()

        # Given a real file, NumPy writes past Python, and its error does not say that the disk is full.
        np.save(SimpleNamespace(write=write), array, allow_pickle=False)


def _encode(value: Any, folder: Path, name: str) -> Any:
    if isinstance(value, np.ndarray):
        _write(value, folder / f"{name[1:]}.npy")
        return {"$array": f"{name[1:]}.npy"}
    if isinstance(value, sp.csr_array | sp.csc_array):
        parts = [_encode(getattr(value, part), folder, f"{name}.{part}") for part in ("data", "indices", "indptr")]
        return {"$sparse": value.format, "parts": parts, "shape": [int(length) for length in value.shape]}
    if is_dataclass(value):
        names = [field.name for field in fields(value)]
        return {part: _encode(getattr(value, part), folder, f"{name}.{part}") for part in names}
    if isinstance(value, tuple):
        return [_encode(item, folder, f"{name}.{index}") for index, item in enumerate(value)]
    return value.item() if isinstance(value, np.generic) else value


_hints = cache(typing.get_type_hints)


def _decode(stored: Any, kind: Any, folder: Path) -> Any:
    if stored is None:
        return None
    if isinstance(stored, dict) and "$array" in stored:
        with _READING_HEADER:
            return mapped(np.load(folder / stored["$array"], mmap_mode="r", allow_pickle=False))
    if isinstance(stored, dict) and "$sparse" in stored:
        parts = tuple(_decode(part, None, folder) for part in stored["parts"])
        return _SPARSE[stored["$sparse"]](parts, shape=tuple(stored["shape"]))
    arguments = typing.get_args(kind)
    if type(None) in arguments:
        return _decode(stored, arguments[0], folder)
    if arguments and is_dataclass(arguments[-1]) and typing.get_origin(kind) in (typing.Union, UnionType):
        return _decode(stored, arguments[-1], folder)  # an array, or else a dataclass that stands for one
    if isinstance(kind, type) and is_dataclass(kind):
        names = [field.name for field in fields(kind)]
        return kind(**{part: _decode(stored[part], _hints(kind)[part], folder) for part in names})
    if typing.get_origin(kind) is tuple:
        kinds = arguments[:1] * len(stored) if arguments[-1] is ... else arguments
        return tuple(_decode(item, item_kind, folder) for item, item_kind in zip(stored, kinds, strict=True))
    return stored


@contextmanager
def writing_whole(path: Path) -> Iterator[Path]:
    """Give an empty, owner-only file to write to, which is synced and takes the path's place if the block succeeds."""
    draft = path.with_name(f".unfinished-{secrets.token_hex(4)}")
    draft.touch(mode=0o600, exist_ok=False)
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def remove_abandoned_drafts(folder: Path) -> None:
    """Delete what `writing_whole` left in a folder when its process was killed."""
    for draft in folder.glob(".unfinished-" + "[0-9a-f]" * 8):
        with suppress(OSError):  # it has just been finished, or is another user's
            if time.time() - draft.stat().st_mtime > _ABANDONED_SECONDS:
                draft.unlink()
