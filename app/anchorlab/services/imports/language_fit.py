"""Judge whether notes fit a cohort's languages, and which languages would fit them better."""

import pandas as pd

from anchorlab.core.records.spool import rows_at
from anchorlab.core.text.assertion.cues import known_languages, load_cues
from anchorlab.core.text.assertion.language import MIN_NOTE_WORDS, fitting_languages, language_advice
from anchorlab.core.text.token_stream import TokenStream, build_stream
from anchorlab.services.cohorts.versions import CohortSettings

_NOTES = 2_000  # their first characters are enough to tell
_CHARACTERS = 2_000
_TELLING_WORDS = 6  # different common words; "de novo", "per os" and "in situ" give a few in any language


def advice_on(texts: "pd.Series[str]", settings: CohortSettings) -> str | None:
    """A notice if the notes are not in the cohort's languages."""
    return language_advice(_sample(texts, settings), settings.languages, settings.cue_lists)


def better_languages(texts: "pd.Series[str]", settings: CohortSettings) -> list[str]:
    """The languages that fit the notes best, or none if the cohort's own fit them. If none fits, its own."""
    return _better_languages(_sample(texts, settings), settings)


def _better_languages(stream: TokenStream, settings: CohortSettings) -> list[str]:
    if language_advice(stream, settings.languages, settings.cue_lists) is None:
        return []
    return fitting_languages(stream, settings.languages, settings.cue_lists) or settings.languages


def evident_languages(texts: "pd.Series[str]", settings: CohortSettings) -> list[str]:
    """Those of `better_languages` that are plain enough to be taken without asking the user."""
    stream = _sample(texts, settings)
    words = set(stream.vocabulary)

    def is_evident(language: str) -> bool:
        common = load_cues([language], settings.cue_lists).lists[0].common
        return language in settings.languages or len(words.intersection(common)) >= _TELLING_WORDS

    return list(filter(is_evident, _better_languages(stream, settings)))


def _sample(texts: "pd.Series[str]", settings: CohortSettings) -> TokenStream:
    """A short note cannot be judged alone, so where those hold most of the words they are judged together."""
    chosen = pd.Series(range(len(texts))).sample(min(len(texts), _NOTES), random_state=0).to_numpy()
    notes = rows_at(texts.to_frame(), chosen).iloc[:, 0].str.slice(0, _CHARACTERS)
    # Among small letters, OG, ER and AF are abbreviations, and not Danish.
    notes = notes.mask(notes.str.contains("[a-z]"), notes.str.replace(r"(?:^|[ ,/&])[A-Z/&]{1,3}\b", " ", regex=True))
    words = notes.str.count(r"\S+")
    if 2 * words[words < MIN_NOTE_WORDS].sum() > words.sum():
        joined = build_stream(notes.groupby(words.cumsum().to_numpy() // (4 * MIN_NOTE_WORDS)).agg(" ".join))
        # Lists of keywords fit no language, and are no reason to ask for a new one.
        in_other_alphabet = 2 * notes.str.count("[A-Za-z]").sum() < notes.str.count("[\u0370-\ud7ff]").sum()
        if in_other_alphabet or not language_advice(joined, known_languages(settings.cue_lists), settings.cue_lists):
            return joined
    return build_stream(notes)
