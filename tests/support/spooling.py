from contextlib import contextmanager
from unittest.mock import patch

from anchorlab.core.records import spool


@contextmanager
def spooling_everything(folder, batch_bytes=2_000):
    """Treat even a few rows as a large import's are: in batches, and in several mapped files."""
    sizes = {"BATCH_BYTES": batch_bytes, "HELD_BYTES": 0, "SMALLEST_BYTES": 1, "_FILE_BYTES": 100_000}
    with patch.multiple(spool, **sizes), spool.spooling(folder):
        yield
