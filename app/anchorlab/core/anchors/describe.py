"""A definition in plain words, for a clinician."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import MISSING, fields
from typing import Any

from anchorlab.core.anchors.definition import ALWAYS_KNOWN, Anchor, Certainty, Definition, Scope, Sources, Window
from anchorlab.core.anchors.number_bands import write_cut_points
from anchorlab.core.index.events import key_of
from anchorlab.core.prose import in_series

_COUNTED = {"mention": "at least {} times", "note": "in at least {} notes", "day": "on at least {} days"}
_STATUSES = {
    "negated": "negated",
    "historical": "in the past",
    "someone_else": "about someone else",
    "hypothetical": "hypothetical",
    "uncertain": "in doubt",
    "resolved": "resolved",
}
_PERIODS = {
    "ever": "The condition counts whenever it occurred, so “history of” counts too.",
    "this_stay": "The condition must be new in this stay: “history of” and “at baseline” do not count.",
}
_METHODS = {
    "default": "Everyone else is scored by how much their record and its wording resemble those of the anchored.",
    "published": "Everyone else is scored by the published method, an elastic net on a bag of words.",
    "ridge": "Everyone else is scored by a ridge regression on a bag of words.",
}
_ANSWERS = {
    "yes": "Answered as meaning the same: {}.",
    "no": "Answered as meaning something else: {}.",
    "unsure": "Answered with “not sure”: {}.",
}
_ROLES = {
    "anchor": "A patient is anchored by {}",
    "veto": "A patient is never anchored if the record has {}",
    "test": "The model never learns from, and is tested against, {}",
}


def describe(definition: Definition) -> list[str]:
    """The whole definition in sentences. Anchors that have the same settings share one."""
    groups: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for anchor in definition.anchors:
        groups[_role(anchor), ", ".join(conditions_of(anchor))].append(anchor.text)
    sentences = [
        _ROLES[role].format(_quoted(texts)) + (f", {conditions}." if conditions else ".")
        for wanted in _ROLES
        for (role, conditions), texts in groups.items()
        if role == wanted
    ]
    return [*(sentences or ["There are no anchors yet."]), *describe_settings(definition)]


def conditions_of(anchor: Anchor) -> list[str]:
    """When an anchor counts, in phrases. There are none for one that was just typed."""
    statuses = [_STATUSES[status] for status in anchor.also_counts]
    even_when = [f"even when {in_series(statuses, 'or')}"] if statuses else []
    unless = [f"unless {in_series([_STATUSES[status] for status in anchor.ignores], 'or')}"] if anchor.ignores else []
    worded = ("text", "veto", "evaluate_only", "scope", "certainty", "also_counts", "ignores")
    return [*_certainty(anchor.certainty), *_scope(anchor.scope), *even_when, *unless, *_others(anchor, *worded)]


def describe_settings(definition: Definition) -> list[str]:
    """Sentences on all but the anchors."""
    sentences = [_PERIODS[definition.period]]
    if definition.window:
        sentences.append(f"Records count only {_window(definition.window)}.")
    method = _METHODS.get(definition.method, f"Everyone else is scored by the method “{definition.method}”.")
    sentences += [method, *_sources(definition.learn_from)]
    if definition.hidden:
        sentences.append(f"The model does not see {_quoted(definition.hidden)}, which would only restate an anchor.")
    if definition.resample_anchored:
        sentences.append("The anchored patients are resampled, so that a few false anchors do little harm.")
    for answer, sentence in _ANSWERS.items():
        if terms := [f"“{given.term}”" for given in definition.term_answers if given.answer == answer]:
            sentences.append(sentence.format(in_series(terms, "and")))
    worded = ("anchors", "period", "window", "learn_from", "hidden", "method", "resample_anchored", "clustering")
    return sentences + [f"{other.capitalize()}." for other in _others(definition, *worded, "term_answers")]


def describe_as_of(sources: Sources) -> list[str]:
    """What a live score may not see, in phrases short enough to stand above a list."""
    phrases = [f"see the record only {_window(sources.as_of)}"] if sources.as_of else []
    phrases += [f"never see {_quoted(sources.training_only)}"] if sources.training_only else []
    return phrases + ([f"see {_known_attributes(sources)}"] if sources.as_of else [])


def _known_attributes(sources: Sources) -> str:
    withheld = set(map(key_of, sources.training_only))
    names = [name for name in dict.fromkeys((*ALWAYS_KNOWN, *sources.known_early)) if key_of(name) not in withheld]
    return f"no attribute but {in_series([f'“{name}”' for name in names], 'and')}" if names else "no attribute"


def _role(anchor: Anchor) -> str:
    return "veto" if anchor.veto else "test" if anchor.evaluate_only else "anchor"


def _certainty(certainty: Certainty) -> list[str]:
    phrases = []
    if certainty.threshold > 1 or certainty.by_cluster:
        often = _COUNTED[certainty.count_by].format(certainty.threshold) if certainty.threshold > 1 else "once"
        by_cluster = ", ".join(f"{threshold} in cluster {cluster}" for cluster, threshold in certainty.by_cluster)
        phrases.append(f"seen {often} (but {by_cluster})" if by_cluster else f"seen {often}")
    if phrases and certainty.lowered_to:
        phrases.append(
            f"with {certainty.lowered_to} enough when the other anchors are seen at least {certainty.when_others} times"
        )
    return phrases + _others(certainty, "threshold", "count_by", "by_cluster", "lowered_to", "when_others")


def _scope(scope: Scope) -> list[str]:
    phrases = [f"in notes of type {_quoted(scope.note_types)}"] if scope.note_types else []
    phrases += [f"in the section {_quoted(scope.sections)}"] if scope.sections else []
    phrases += [_window(scope.window)] if scope.window else []
    return phrases + _others(scope, "note_types", "sections", "window")


def _window(window: Window) -> str:
    zero = f"“{window.zero}”" if window.zero else "the first record"
    ends = [
        f"{word} {_moment(hours, zero)}"
        for word, hours in (("from", window.start_hours), ("until", window.end_hours))
        if hours is not None
    ]
    kept = ["undated records"] if window.keep_undated else []
    if window.keep_without_zero:
        kept.append("patients who lack that time")
    span = " ".join(ends) or f"at any time around {zero}"
    return span + (f" (keeping {in_series(kept, 'and')})" if kept else "")


def _moment(hours: float, zero: str) -> str:
    if not hours:
        return zero
    count, unit = (abs(hours) / 24, "day") if abs(hours) > 48 and hours % 24 == 0 else (abs(hours), "hour")
    length = f"1 {unit}" if count == 1 else f"{count:g} {unit}s"
    return f"{length} {'after' if hours > 0 else 'before'} {zero}"


def _sources(sources: Sources) -> list[str]:
    sentences = []
    if scope := _scope(sources.scope):
        sentences.append(f"The model learns only from what is {', '.join(scope)}.")
    if sources.left_out:
        sentences.append(f"The model does not learn from {_quoted(sources.left_out)}.")
    if sources.cut_points:
        sentences.append(f"Numbers are cut at {in_series(write_cut_points(sources.cut_points), 'and')}.")
    if sources.training_only:
        sentences.append(f"A score never sees {_quoted(sources.training_only)}, though anchors there teach the model.")
    if sources.as_of:
        sentences.append(
            f"A score sees the record only {_window(sources.as_of)}, though later anchors teach the model."
        )
        sentences.append(f"It sees {_known_attributes(sources)}.")
    worded = ("scope", "left_out", "cut_points", "training_only", "as_of", "known_early")
    return sentences + [f"{other.capitalize()}." for other in _others(sources, *worded)]


def _others(part: Any, *worded: str) -> list[str]:
    """A setting that has no wording of its own is given by name, so that a description never leaves one out."""
    values = {field: getattr(part, field.name) for field in fields(part) if field.name not in worded}
    return [
        f"{field.name.replace('_', ' ')}: {', '.join(map(str, value)) if isinstance(value, tuple) else value}"
        for field, value in values.items()
        if field.default is MISSING or value != field.default
    ]


def _quoted(names: Sequence[str]) -> str:
    return in_series([f"“{name}”" for name in names], "or")
