"""Files that hold the whole database: only their owner can read them, and they are there whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from anchorlab.store.schema import now


@contextmanager
def writing_whole(path: Path) -> Iterator[Path]:
    """An empty file, which takes the path's place if the block succeeds."""
    draft = path.with_name(f".unfinished-{secrets.token_hex(4)}")
    draft.touch(mode=0o600, exist_ok=False)
    try:
        yield draft
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def dated_path(folder: Path, name: str, suffix: str) -> Path:
    """A new name in a folder, which is made if it is missing."""
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder / f"{name}-{now():%Y-%m-%d-%H%M%S}-{secrets.token_hex(2)}{suffix}"
