"""What a definition's settings are called in its history, and when two edits of one clash."""

from operator import attrgetter

from anchorlab.core.definition import Definition

SETTING_NAMES = {
    "period": "the period",
    "window": "the time window",
    "learn_from.scope.note_types": "the note types to learn from",
    "learn_from.scope.sections": "the sections to learn from",
    "learn_from.scope.window": "the time window to learn from",
    "learn_from.left_out": "the codes and attributes to learn from",
    "learn_from.cut_points": "the cut points",
    "learn_from.training_only": "the training-only sources",
    "learn_from.as_of": "the as-of moment",
    "hidden": "the hidden companions",
    "method": "the method",
    "resample_anchored": "resampling",
    "clustering": "the clusters that thresholds refer to",
}


def changed_settings(old: Definition, new: Definition) -> list[str]:
    return [name for path, name in SETTING_NAMES.items() if attrgetter(path)(old) != attrgetter(path)(new)]
