import pytest

from anchorlab.core.index import long_arrays, postings
from anchorlab.core.text import packed_tokens
from anchorlab.services.cohorts.indexing import build, event_partitions, partitions


@pytest.fixture
def as_if_large(monkeypatch):
    """Small cohorts are built as large ones are: in partitions, in steps and in files, and not refreshed unasked."""
    monkeypatch.setattr(partitions, "NOTES_PER_FETCH", 4)
    monkeypatch.setattr(partitions, "PARTITION_BYTES", 400)
    monkeypatch.setattr(event_partitions, "PARTITION_EVENTS", 6)
    monkeypatch.setattr(long_arrays, "STEP", 90)
    monkeypatch.setattr(long_arrays, "SORTED_AT_ONCE", 15)
    monkeypatch.setattr(long_arrays, "HELD_BYTES", 50)
    monkeypatch.setattr(packed_tokens, "LONGEST_UNPACKED", 200)
    monkeypatch.setattr(packed_tokens, "RARE", 20)
    monkeypatch.setattr(postings, "ALL_LISTED", 300)
    monkeypatch.setattr(postings, "UNLISTED_SHARE", 0.03)
    monkeypatch.setattr(build, "ALWAYS_REFRESHED_TOKENS", 0)
    monkeypatch.setattr(build, "REFRESH_SHARE", 100)
    monkeypatch.setattr("loky.cpu_count", lambda: 1)
