"""In an example, `word/N` says that the word is negated; H is historical, S someone else's, Y hypothetical, and
`word/-` has no mark. Words without a slash are not checked."""

import re
import textwrap
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from anchorlab.core.text import tokenizer
from anchorlab.core.text.assertion.annotate import mark_context
from anchorlab.core.text.assertion.cues import load_cues
from anchorlab.core.text.assertion.status import Assertion
from anchorlab.core.text.sections import find_sections
from anchorlab.core.text.token_stream import build_stream

LETTERS = {
    "N": Assertion.NEGATED,
    "H": Assertion.HISTORICAL,
    "S": Assertion.SOMEONE_ELSE,
    "Y": Assertion.HYPOTHETICAL,
    "U": Assertion.UNCERTAIN,
    "R": Assertion.RESOLVED,
    "-": Assertion(0),
}
EXPECTED = re.compile(r"/([NHSYUR]+\b|-)")
CUES = {language: load_cues([language], {}) for language in ("en", "es", "no")}
MIXED = load_cues(["en", "es", "no"], {})

ENGLISH = [
    "no/- confusion/N",
    "Denies confusion/N.",
    "confusion/N: none/-",
    "mother/- had confusion/S",
    "return if confused/Y",
    "risk/- of delirium/Y",
    "delirium/Y precautions/-",
    "had delirium/H after a previous operation/H",
    "pneumonia/H during a prior admission",
    "nausea/H with previous anaesthetics",
    "fever/- today, had sepsis/H last year",
    "cough/- since last year",
    "confused/- as on previous admission",
    "obstruction/- in a patient with previous surgery",
    "hives/- after the last dose",
    "[ ] confused/Y",
    "cannot exclude delirium/U",
    "delirium/U cannot be ruled out",
    "delirium/U was not ruled out",
    "no change in confusion/-",
    "confusion/- not improving/N",
    "the rash/R has resolved",
    "rash/- has not resolved/N",
    "Indication: ?pneumonia/UY\nFindings: possible effusion/U",
    "history of delirium/H",
    "confused/H at baseline",
    "no history of delirium/NH",
    "no family history of dementia/NS",
    "family/- history/- of stroke/S, dementia/S and gout/S",
    "not/- eating/N, no/- appetite/N",
    "no fever/N, had seizure/-, taken to ER/-",
    "no fever/N, seizure/N, lethargy/N",
    "no fever/N, rash/N or seizure/N, vomited/- twice",
    "no fever/N and hives/- spread",
    "no fever/N but seizure/-",
    "no fever/N no change in rash/-",
    "no gram negative rods/N",
    "no post-op confusion/N",
    "no treatment for seizure/-",
    "after 2nd dose no fever/N",
    "denies fever/N, chills/N, nausea/N",
    "denies: fever/N, chills/N",
    "denies pain/N, confused/- at times",
    "denies fever/N, seizure/- occurred at noon",
    "denies fever/N, large red swelling/- over the whole left arm",
    "did not have a seizure/N",
    "didn't stop vomiting/-",
    "did not respond to Benadryl/- and hives/- spread",
    "not eating and confused/-",
    "non-smoker/N with cough/-",
    "pneumonia/N was ruled out",
    "drowsy/-, CAM/N negative",
    "mother states child had seizure/-",
    "his wife is confused/S about the plan",
    "mother was told it was a seizure/-",
    "daughter says her mother is confused/-",
    "was not noted to be confused/N",
    "mother had noticed a rash/-",
    "states that her son had a seizure/-",
    "per mother has had a rash/-",
    "brought by mother with fever/-",
    "mother had gout/S and patient had seizure/-",
    "stroke/S in her father",
    "a two-day history of cough/-",
    "history of stroke/H, confusion/- today",
    "6 year old asthmatic/-",
    "unsure if seizure/U",
    "if fever/Y, give paracetamol/-",
    "call if the patient becomes confused/Y",
    "at high risk of falls/Y and delirium/Y",
    "Lungs/-: no wheeze/N",
    "Fever/N: no Cough/-: yes",
    "Neuro: confused/- Pain/N: none",
    "Confused/N? No.",
    "Confusion/N - none. Slept/- well",
    "seizure/- no. 2",
    "[ ] confused/Y [x] agitated/- [ ] drowsy/Y",
    "confused/Y [ ] agitated/- [x] drowsy/Y [ ]",
    "☐ confused/Y\n☑ agitated/-",
    "Confused/N: [ ] yes [x] no",
    "Confused/-: [x] yes [ ] no",
    "no fever/N\nconfused/-",
    "confusion/N: no\nchange/- in gait",
    "Slept well through the night and has had no complaints of pain/N\nConfused/- this morning",
    "On arrival there was no evidence of\nconfusion/N.",
    "denies fever/N,\nchills/N or cough/N",
    "The lungs are clear and there is no\n- cough/-",
    "FAMILY/- HISTORY/-: Dementia/S. Stroke/S.\nPLAN: treat delirium/-",
    "Family history:\nAunt: dementia/S\n\nUncle: gout/S\n\nPlan: treat delirium/-",
    "Family history: dementia/S\nWound: red/- and oozing since the morning",
    "Family history: dementia/S.\n\nConfused/- tonight.",
    "Family history: dementia/S.\nThe patient is confused/-.",
    "Seen today. Family history: dementia/S. Confused/- tonight.",
    "PAST MEDICAL HISTORY:\n1. Delirium/H\n2. Gout/H: since 1990\nEXAM: confused/-",
    "HISTORY OF PRESENT ILLNESS: confused/- since noon",
    "drowsy/-, CAM/N -ve",
    "CAM/N-ve on admission/-",
    "CAM/- +ve",
    "CAM/N was -ve",
    "urine/- -ve for nitrites/N, blood/N",
    "-ve for nitrites/N, +ve for blood/-",
    "-ve nitrites/N +ve leucocytes/-",
    "nitrites/- +ve leucocytes/N -ve",
    "nitrites/N -ve leucocytes/- +ve",
    "Nitrites/N: -ve",
    "since the rash/- I've been dizzy/-",
    "sepsis/- gram -ve rods/-",
    "fever/N (-), cough/- (+)",
    "fever/N (-) cough/- (+) rash/N (-)",
    "ROS: (-) fever/N (+) cough/- (-) rash/N",
    "- (+) cough/- (-) chest/N pain",
    "pharyngitis/- (-) strep/- test",
    "no false labour/N",
    "denies pain/N, N, fever/N",
    "vomited/- and (-) fever/N",
    "Fever/N: (-) Cough/-: (+)",
    "Lungs/-: (-) wheeze/N",
    "CAM/N (negative)",
    "ø fever/N",
    "delirium/N unlikely",
    "drowsy/-, delirium/N is very unlikely",
    "delirium/N unlikely given the normal EEG/-",
    "confusion/-, unlikely delirium/N",
    "seizure/- unlikely epileptic/N",
    "confusion/- is unlikely to be delirium/N",
    "seizure/- unlikely to be related to the vaccine/-",
    "seizure/- is unlikely due to fever/-",
    "confusion/- unlikely to resolve",
    "encephalitis/-, less likely meningitis/N",
    "chest pain/- is unlikely cardiac/N",
    "the seizure/- was felt to be unlikely epileptic/N",
    "seizure/N was thought to be unlikely.",
    "cough/- was not likely d/t the vaccine/-",
    "rash/- unlikely drug related",
    "not unlikely delirium/-",
    "doubt cellulitis/N",
    "no doubt cellulitis/-",
    "low suspicion for delirium/N",
    "Confusion/N: N",
    "Confusion/N: N Falls/-: Y",
    "Confusion/-: Y\nFalls/N: N. Slept/- well",
    "Confusion/N\tN\nFalls/-\tY",
    "Confusion/N - N",
    "Has the patient had confusion/N (y/n): N",
    "Has the patient had confusion/- (y/n): Y",
    "Has the patient had confusion/Y: y/n",
    "Delirium/Y: not assessed",
    "Seizures/N: 0",
    "confusion/N = false",
    "rash/- day 0",
    "Gastroenteritis/-: N, V, D",
    "Meningitis/-: N. meningitidis",
    "seizure/- N. Smith informed",
]
SPANISH = [
    "no/- presenta confusión/N",
    "sin confusión/N",
    "niega confusión/N",
    "confusión/N: ninguna",
    "confusión/N: no",
    "su madre tuvo confusión/S",
    "madre con demencia/S",
    "su madre estaba confusa/S",
    "volver si presenta confusión/Y",
    "riesgo de delirio/Y",
    "precauciones por delirio/Y",
    "prevencion de delirio/Y",
    "[ ] confuso/Y",
    "no se puede descartar delirio/U",
    "sin cambios en la confusión/-",
    "antecedentes de delirio/H",
    "confuso/H en situación basal",
    "sin fiebre/N, tos/N ni disnea/N",
    "sin fiebre/N y con dolor/-",
    "niega dolor/N, desorientado/-",
    "la madre refiere convulsiones/-",
    "los hemocultivos/N fueron negativos",
    "Antecedentes familiares: demencia/S.\nExploración: confuso/-",
    "desmina/- (+), cromogranina/N (-)",
    "(+) para vimentina/- y (-) para queratina/N",
    "delirio/N poco probable",
    "confuso/-, es poco probable un ictus/N",
    "Confusión/N: N",
    "volverá a la consulta si no come/NY",
]
NORWEGIAN = [
    "ingen/- forvirring/N",
    "ikke forvirret/N",
    "ikkje forvirra/N",
    "benekter forvirring/N",
    "forvirring/N: ingen",
    "forvirring/N: nei",
    "mor hadde forvirring/S",
    "ektefellen er forvirret/S",
    "datter er bekymret for forvirring/-",
    "har ikke virket forvirret/N",
    "oppleves ikke som forvirret/N",
    "er ikke som før, forvirret/-",
    "far har demens/S",
    "ta kontakt hvis forvirret/Y",
    "kom attende dersom han vert forvirra/Y",
    "risiko for delirium/Y",
    "fare for delirium/Y",
    "forholdsregler mot delirium/Y",
    "[ ] forvirret/Y",
    "kan ikke utelukke delirium/U",
    "delirium/U kan ikkje utelukkast",
    "ingen endring i forvirring/-",
    "tidligere delirium/H",
    "forvirra/H frå før",
    "forvirret/H i habitualtilstand",
    "ingen feber/N, hoste/N eller fall/N",
    "utan feber/N, men forvirra/-",
    "datter har merket forvirring/-",
    "Tidligere sykdommer: delirium/H\nAktuelt: forvirret/-",
    "våken/- u/ feber/N eller hoste/N",
    "rolig natt u/tegn til forvirring/N",
    "u/ bedring av forvirring/-",
    "ALAT 45 U/L forvirret/-",
    "U-stix viser nitritt/-",
    "nitritt/N (-)",
    "delirium/N er lite sannsynlig",
    "anfallet/- er lite sannsynlig epileptisk/N",
    "forvirret/-, neppe delirium/N",
    "ingen mistanke om delirium/N",
    "Forvirring/N: N",
    "Parese/-: n. facialis",
]
EXAMPLES = [(code, each) for code, all_ in zip(CUES, (ENGLISH, SPANISH, NORWEGIAN), strict=True) for each in all_]


def mark(notes, cues, given=None):
    stream = build_stream(notes)
    return mark_context(stream, find_sections(stream, given or [""] * len(notes)), cues)


def check(example, cues, change=str):
    parts = EXPECTED.split(example)
    written = [change(part) for part in parts[::2]]
    statuses = mark(["".join(written)], cues).statuses
    for count, letters in enumerate(parts[1::2], 1):
        before = tokenizer.tokenize("".join(written[:count]))
        status = Assertion(int(statuses[len(before) - 1]))
        assert status == sum(LETTERS[letter] for letter in letters), (
            f"{before[-1]} is {status!r} in {change(example)!r}"
        )


@pytest.mark.parametrize(("language", "example"), EXAMPLES)
def test_examples_are_marked_in_any_case_and_beside_other_languages(language, example):
    check(example, CUES[language])
    check(example, MIXED, str.upper)


def test_the_examples_in_the_manual_hold():
    manual = (Path(__file__).parents[4] / "docs" / "reference" / "context.md").read_text("utf-8")
    rows = re.findall(
        r"^\| (negated|historical|someone else|hypothetical|uncertain|resolved|none) \| (.*) \|$", manual, re.MULTILINE
    )
    letters = {"negated": "N", "historical": "H", "someone else": "S", "hypothetical": "Y", "none": "-"}
    letters |= {"uncertain": "U", "resolved": "R"}
    assert len(rows) == len(letters)
    for name, examples in rows:
        for example in examples.split(" · "):
            check(re.sub(r"\*\*(.+?)\*\*", rf"\1/{letters[name]}", example), MIXED)


@pytest.mark.parametrize(
    "example",
    [
        "The patient spoke of sin and guilt/- with the chaplain",
        "She has not walked far with pain/-",
        "Pasienten har vondt i sin arm/- og er no forvirra/-",
        "sin fiebre/N",
        "ingen feber/N",
    ],
)
def test_one_language_does_not_misfire_in_another(example):
    check(example, MIXED)
    check(example, load_cues(["no", "es", "en"], {}))


def test_a_wrapped_note_is_marked_like_the_unwrapped_one():
    note = (
        "The patient came to the ward in the evening and she denies any chest pain, palpitations, fever or new "
        "confusion. Her abdomen is soft on palpation and there is no abdominal guarding or rebound tenderness at all."
    )
    plain = mark([note], CUES["en"]).statuses
    assert plain.any()
    for width in range(60, 80):
        assert mark([textwrap.fill(note, width)], CUES["en"]).statuses.tolist() == plain.tolist(), width


def test_a_section_column_marks_the_whole_note_and_has_no_cue():
    context = mark(["dementia.\n\nstroke", "dementia"], CUES["en"], ["Family History", ""])
    assert context.statuses.tolist() == [4, 4, 4, 4, 0, 0, 0]
    assert context.cue_of(0) is None


def test_each_mark_names_its_cue():
    context = mark(["well", "Family history: gout.\nPlan: no sign of rash, cough: none"], CUES["en"])
    cues = {position: context.cue_of(position) for position in range(len(context.statuses))}
    assert {position: cue for position, cue in cues.items() if cue} == {
        5: range(2, 4),
        6: range(2, 5),
        10: range(9, 10),
        11: range(9, 10),
        12: range(9, 12),
        13: range(9, 12),
        14: range(16, 17),
    }


def test_a_phrase_is_not_marked_by_a_cue_that_it_holds():
    context = mark(["fall risk", "no fall risk"], CUES["en"])
    assert context.statuses_of(np.array([0]), 1).tolist() == [Assertion.HYPOTHETICAL]
    assert context.statuses_of(np.array([0]), 2).tolist() == [0]
    assert context.statuses_of(np.array([4]), 2)[0] & Assertion.NEGATED


def test_a_phrase_takes_the_status_of_its_last_word_from_a_cue_outside_it():
    context = mark(["no asthma exacerbation"], CUES["en"])
    assert context.statuses_of(np.array([1]), 1).tolist() == [0]
    assert context.statuses_of(np.array([1]), 2).tolist() == [Assertion.NEGATED]


def test_no_notes_and_no_languages_give_no_marks():
    assert len(mark([], MIXED).statuses) == 0
    assert not mark(["no fever"], load_cues([], {})).statuses.any()


PARTS = sorted({part for _, example in EXAMPLES for part in re.findall(r"\S+|\n", EXPECTED.sub("", example))})
COMMON = ["no", "none", ":", ",", "or", "\n", "\n\n", "[ ]", "if", "negative", "family history:", "1.", "#", "denies"]
NOTES = st.lists(st.lists(st.sampled_from(PARTS) | st.sampled_from(COMMON), max_size=25).map(" ".join), max_size=6)


@settings(max_examples=40)
@given(NOTES, st.integers(1, 60))
def test_marks_and_cues_depend_on_the_note_alone(notes, step):
    with patch("anchorlab.core.text.token_stream.TOKENS_PER_BATCH", step):
        together = mark(notes, MIXED)
    offset = 0
    for note in notes:
        alone = mark([note], MIXED)
        assert together.statuses[offset : offset + len(alone.statuses)].tolist() == alone.statuses.tolist()
        assert alone.statuses[-1] == 0
        for position in np.flatnonzero(alone.statuses).tolist():
            cue = alone.cue_of(position)
            assert position not in cue
            assert together.cue_of(offset + position) == range(offset + cue.start, offset + cue.stop)
        offset += len(alone.statuses)


TOY = load_cues(
    ["toy"], {"toy.toml": 'language = "toy"\ngrammar = {or = ["or"], stops = ["but"]}\nnegated.next_phrase = ["no"]'}
)


def slowly_negated(tokens):
    negated = set()
    for cue in (place for place, token in enumerate(tokens) if token == "no"):
        end = next(place for place in range(cue + 1, len(tokens)) if tokens[place] in ("no", "but", ".", ""))
        dividers = [place for place in range(cue, end) if tokens[place] in (",", "or")]
        closers = [place for place in dividers if tokens[place] == "or"]
        inner = [place for place in dividers if place < end - 1]
        begin = max([-1, *(place for place in range(cue) if tokens[place] == ".")])
        is_pair = len(inner) == 1 and tokens[end] in (".", "") and "," not in tokens[begin + 1 : cue]
        if closers:
            end = min([end, *(place for place in dividers if place > closers[-1])])
        elif len(inner) < 2 and not is_pair:
            end = min([end, *dividers])
        negated |= {place for place in range(cue + 1, end) if tokens[place] == "chest"}
    return sorted(negated)


@given(st.lists(st.tuples(st.sampled_from(["", "no"]), st.sampled_from([",", ",", "or", "but", "."])), max_size=12))
def test_scopes_agree_with_a_slow_walk(items):
    note = " ".join(f"{cue} chest pain {divider}" for cue, divider in items)
    tokens = [*tokenizer.tokenize(note), ""]
    negated = np.flatnonzero(mark([note], TOY).statuses)
    assert [place for place in negated if tokens[place] == "chest"] == slowly_negated(tokens)
