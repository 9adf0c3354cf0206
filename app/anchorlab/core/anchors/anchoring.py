"""Who is anchored, and since when: count each anchor's observations, then apply thresholds and vetoes."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import pandas as pd

from anchorlab.core.anchors.cluster_thresholds import threshold_range
from anchorlab.core.anchors.definition import Anchor, Certainty, Definition
from anchorlab.core.anchors.scope import events_in_scope, positions_in_scope
from anchorlab.core.arrays import Bools, Floats, Ints, Times, starts_of
from anchorlab.core.index.index import Index
from anchorlab.core.index.query import Pattern, Words
from anchorlab.core.index.search import find_events, find_words


@dataclass(frozen=True, eq=False)
class Anchoring:
    """What the anchors say, before any label. Anchors are in the definition's order."""

    start: Ints  # [anchor + 1] its first hit; a hit is one anchor observed in one row
    rows: Ints  # [hit]
    counts: Ints  # [hit] observations
    met: Bools  # [hit] the count reaches that row's threshold
    anchored: Bools  # [row]
    vetoed: Bools  # [row]
    nearness: Floats  # [row] for a near miss, the share of a threshold that it reaches; otherwise 0

    def rows_of(self, anchor: int) -> Ints:
        """The rows that meet this anchor, vetoed or not."""
        hits = slice(self.start[anchor], self.start[anchor + 1])
        return np.asarray(self.rows[hits][self.met[hits]])


def observe(index: Index, definition: Definition, anchor: Anchor, pattern: Pattern, row: int | None = None) -> Ints:
    """Where one of an anchor's patterns counts: positions for words, otherwise events and attribute values."""
    if not isinstance(pattern, Words):
        entries = find_events(index.events, pattern, row)
        return entries[events_in_scope(index, entries, anchor.scope, definition.window)]
    positions = find_words(index, pattern, row, int(definition.ignored_statuses(anchor)))
    return np.asarray(positions[positions_in_scope(index, positions, anchor.scope, definition.window)])


def count_observations(index: Index, definition: Definition, anchor: Anchor) -> Ints:
    """How often the anchor is observed. One with several parts counts as its rarest part does. Shape: [row]."""
    rows, counts = find_hits(index, definition, anchor)
    by_row = np.zeros(index.size, np.int32)
    by_row[rows] = counts
    return by_row


def anchor_patients(index: Index, definition: Definition, clusters: Ints | None = None) -> Anchoring:
    """Apply a definition's anchors and vetoes to a cohort.

    `clusters` is each row's cluster in the definition's clustering. Without it, the strictest threshold holds.
    """
    hits = [find_hits(index, definition, anchor) for anchor in definition.anchors]
    observed = np.zeros(index.size, np.int64)
    for anchor, (rows, counts) in zip(definition.anchors, hits, strict=True):
        if anchor.is_positive:
            observed[rows] += counts

    reached, vetoed, met = np.zeros(index.size, np.float32), np.zeros(index.size, bool), []
    for anchor, (rows, counts) in zip(definition.anchors, hits, strict=True):
        by_others = observed[rows] - counts if anchor.is_positive else observed[rows]
        needed = _thresholds(anchor.certainty, rows, clusters, by_others)
        met.append(counts >= needed)
        if anchor.veto:
            vetoed[rows[met[-1]]] = True
        elif anchor.is_positive:
            reached[rows] = np.maximum(reached[rows], counts / needed)
    return Anchoring(
        start=starts_of([len(rows) for rows, _ in hits]),
        rows=np.concatenate([np.zeros(0, np.int32), *(rows for rows, _ in hits)]),
        counts=np.concatenate([np.zeros(0, np.int32), *(counts for _, counts in hits)]),
        met=np.concatenate([np.zeros(0, bool), *met]),
        anchored=(reached >= 1) & ~vetoed,
        vetoed=vetoed,
        nearness=np.where((reached < 1) & ~vetoed, reached, np.float32(0)),
    )


def find_hits(index: Index, definition: Definition, anchor: Anchor) -> tuple[Ints, Ints]:
    """The rows in which the anchor is observed, and how often. The work does not grow with the cohort's size."""
    parts = []
    for pattern in anchor.patterns:
        rows, counts = np.unique(_observations(index, definition, anchor, pattern)[0], return_counts=True)
        is_attribute = not isinstance(pattern, Words) and pattern.source in index.events.attributes
        parts.append((rows, None if is_attribute else counts))  # an attribute only has to be present
    common = reduce(np.intersect1d, (rows for rows, _ in parts))
    repeatable = [counts[rows.searchsorted(common)] for rows, counts in parts if counts is not None]
    return common.astype(np.int32), np.min(repeatable or [np.ones(len(common), np.int64)], axis=0).astype(np.int32)


def _observations(index: Index, definition: Definition, anchor: Anchor, pattern: Pattern) -> tuple[Ints, Times]:
    """The row and the time of each mention, note or day that counts towards the threshold."""
    matches = observe(index, definition, anchor, pattern)
    if not len(matches):
        return np.zeros(0, np.int32), np.zeros(0, "datetime64[s]")
    if isinstance(pattern, Words):
        first_of_copies = np.unique(index.copies.origin_of(matches), return_index=True)[1]
        notes = index.note_of(matches[first_of_copies])
        if anchor.certainty.count_by == "note":
            notes = np.unique(notes)
        rows, times = index.notes.row[notes], index.notes.time[notes]
    else:
        matches = matches[np.unique(index.events.record[matches], return_index=True)[1]]
        rows = index.events.row[matches]
        times = np.where(matches < index.events.event_count, index.events.time[matches], np.datetime64("NaT", "s"))
    if anchor.certainty.count_by == "day":  # all undated records are one day
        order = np.lexsort((times, rows))
        days = np.stack([rows, times.astype("datetime64[D]").view(np.int64)])[:, order]
        firsts = order[np.unique(days, axis=1, return_index=True)[1]]
        return rows[firsts], times[firsts]
    return rows, times


def _usual_thresholds(certainty: Certainty, rows: Ints, clusters: Ints | None) -> Ints:
    needed = np.full(len(rows), threshold_range(certainty)[1] if clusters is None else certainty.threshold)
    if clusters is not None:
        for cluster, threshold in certainty.by_cluster:
            needed[clusters[rows] == cluster] = threshold
    return needed


def _thresholds(certainty: Certainty, rows: Ints, clusters: Ints | None, by_others: Ints) -> Ints:
    needed = _usual_thresholds(certainty, rows, clusters)
    if certainty.lowered_to:
        return np.where(by_others >= certainty.when_others, np.minimum(needed, certainty.lowered_to), needed)
    return needed


def first_observed(
    index: Index, definition: Definition, anchor: Anchor, rows: Ints, clusters: Ints | None = None
) -> Times:
    """When each of the rows reached the anchor's threshold in all its dated parts; NaT if none is dated.

    A row with too few dated observations reached it at the last of them. `clusters` is as in `anchor_patients`.
    """
    reached = np.full(len(rows), "NaT", "datetime64[s]")
    for pattern in anchor.patterns:
        holders, times = _observations(index, definition, anchor, pattern)
        dated = pd.Series(times, holders).dropna().sort_values()
        thresholds = _usual_thresholds(anchor.certainty, dated.index.to_numpy(), clusters)
        needed = dated[dated.groupby(level=0).cumcount().to_numpy() < thresholds]
        reached = np.fmax(reached, needed.groupby(level=0).max().reindex(rows).to_numpy("datetime64[s]"))
    return reached


def record_spans(index: Index) -> tuple[Times, Times]:
    """The times of the first and the last dated note or event. Shape of each: [row]."""
    events = slice(index.events.event_count)
    times = pd.Series(np.concatenate([index.notes.time, index.events.time[events]]))
    spans = times.groupby(np.concatenate([index.notes.row, index.events.row[events]])).agg(["min", "max"])
    spans = spans.reindex(range(index.size))
    return spans["min"].to_numpy("datetime64[s]"), spans["max"].to_numpy("datetime64[s]")
