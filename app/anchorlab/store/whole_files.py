"""Files that hold the whole database: only their owner can read them, and they are there whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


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
