"""Read FHIR R4's data types: concepts, times and the value of an observation."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from anchorlab.core.index.icd import describe
from anchorlab.core.index.lab_results import labels_of
from anchorlab.core.index.units import looks_like_unit
from anchorlab.ingest.formats.json import Json
from anchorlab.ingest.source.table import as_text

_ICD_SYSTEMS = {
    r"icd-?10-?pcs|cms\.gov/Medicare/Coding/ICD10|113883\.6\.4$": "icd10_procedure",
    r"113883\.6\.104$": "icd9_procedure",
    r"icd-?10|113883\.6\.(90|3|3\.2)$": "icd10",
    r"2\.16\.578\.1\.12\.4\.1\.1\.7110$|1\.2\.752\.116\.1\.1\.1\.1\.3$": "icd10",  # Norway's and Sweden's
    r"icd-?9|113883\.6\.(103|2|42)$": "icd9",
}
_ICD10_EDITIONS = {r"icd-?10-?cm|113883\.6\.90$": "US", r"113883\.6\.3$": "WHO"}
# By the names that OMOP gives them.
_VOCABULARIES = {
    r"snomed|113883\.6\.96$": "SNOMED",
    r"rxnorm|113883\.6\.88$": "RxNorm",
    r"loinc|113883\.6\.1$": "LOINC",
    r"/cpt$|113883\.6\.12$": "CPT4",
    r"/ndc$|113883\.6\.69$": "NDC",
    r"/cvx$|113883\.12\.292$": "CVX",
}
# SNOMED's code and LOINC's.
_ANSWERS = (
    dict.fromkeys(("10828004", "LA6576-8"), "Positive")
    | dict.fromkeys(("260385009", "LA6577-6"), "Negative")
    | dict.fromkeys(("260373001", "LA11882-0"), "Detected")
    | dict.fromkeys(("260415000", "LA11883-8"), "Not detected")
)


class UnusableError(Exception):
    """Why a resource is rejected."""


class Coding(NamedTuple):
    """One code of a concept, under the source that an anchor names."""

    source: str
    vocabulary: str  # "" for ICD, whose source says it, and where the concept has only text
    code: str
    description: str


def display(concept: Json) -> str:
    """A CodeableConcept in words."""
    codings = concept.get("coding", [])
    wordings = [concept.get("text"), *(coding.get(field) for field in ("display", "code") for coding in codings)]
    return next(filter(None, wordings), "")


def codes(*concepts: Json) -> set[str]:
    """The codes of all the concepts, in whatever system."""
    return {coding.get("code", "") for concept in concepts for coding in concept.get("coding", [])}


def codings_of(concept: Json, source: str) -> list[Coding]:
    """Every coding of a concept. One that has none is coded by its text."""
    distinct: dict[tuple[str, ...], Coding] = {}
    for written in (coding for coding in concept.get("coding", []) if coding.get("code")):
        system, description = written.get("system", ""), written.get("display") or concept.get("text", "")
        if icd := _named(system, _ICD_SYSTEMS):
            icd = "icd9_procedure" if (icd, source) == ("icd9", "procedure") else icd
            coding = Coding(icd, "", written["code"], description or _icd10_title(system, written["code"]))
        else:
            coding = Coding(source, _named(system, _VOCABULARIES) or system, written["code"], description)
        distinct.setdefault(coding[:3], coding)
    return list(distinct.values()) or [Coding(source, "", display(concept), "")]


def _icd10_title(system: str, code: str) -> str:
    """A code's title in the edition that its system names, or "". Some codes differ between the US and the WHO."""
    edition = _named(system, _ICD10_EDITIONS)
    return describe("icd10", code.lower(), who=edition == "WHO") if edition else ""


def moment(resource: Json, *fields: str) -> str:
    """The first of these fields that is there: a dateTime, an instant, or the start of a Period."""
    for field in fields:
        for suffix in ("", "DateTime", "Instant", "Period"):
            value = resource.get(field + suffix)
            if written := (value.get("start") or value.get("end") if isinstance(value, dict) else value):
                return str(written)
    return ""


def comments_of(resource: Json) -> Iterator[tuple[str, str]]:
    """The time and text of each Annotation on a resource or on an allergy's reactions. Its author is not read."""
    for part in (resource, *_listed(resource.get("reaction", []))):
        for note in _listed(part.get("note", [])) if isinstance(part, dict) else ():
            annotation = note if isinstance(note, dict) else {"text": note}
            if text := as_text(annotation.get("text")).strip():
                yield moment(annotation, "time"), text


def _listed(field: object) -> list[object]:
    return field if isinstance(field, list) else [field]


def days_between(earlier: str, later: str) -> float:
    """The days from one FHIR time to another; NaN if either is unreadable. If one has no clock, the dates count."""
    if "T" not in earlier or "T" not in later:
        earlier, later = ((written + "-01-01")[:10] for written in (earlier, later))
    try:
        start, end = (datetime.fromisoformat(written) for written in (earlier, later))
    except ValueError:
        return float("nan")
    return (end.replace(tzinfo=end.tzinfo or UTC) - start.replace(tzinfo=start.tzinfo or UTC)).total_seconds() / 86_400


def result_of(part: Json) -> tuple[str, str, str]:
    """The value, the unit and the flag of an Observation or of one of its components."""
    interpretations = part.get("interpretation", [])
    first = interpretations if isinstance(interpretations, dict) else next(iter(interpretations), {})
    flag = min(codes(first), default="") or display(first)
    quantity = part.get("valueQuantity", {})
    unit = quantity.get("unit", "")
    if "unitsofmeasure" in quantity.get("system", "") or not unit:  # the code is exact, but less readable
        unit = unit if looks_like_unit(unit) else quantity.get("code") or unit
    return _value_of(part), unit, flag


def _value_of(part: Json) -> str:
    match next(((field, value) for field, value in part.items() if field.startswith("value")), None):
        case "valueQuantity", quantity:
            return str(quantity.get("comparator", "") + quantity.get("value", ""))
        case "valueCodeableConcept", concept:
            return _answer_of(concept)
        case "valueRange", bounds:
            return "-".join(bounds.get(end, {}).get("value", "") for end in ("low", "high"))
        case "valueRatio", ratio:
            return ":".join(ratio.get(term, {}).get("value", "") for term in ("numerator", "denominator"))
        case "valuePeriod", _:
            return moment(part, "value")
        case "valueBoolean", truth:
            return str(truth).lower()
        case _, str(text):
            return text
    return ""


def _answer_of(concept: Json) -> str:
    """A coded result in its own words, unless they do not say what its code does, as with "See comment"."""
    words = display(concept)
    coded = next((_ANSWERS[code] for code in sorted(codes(concept)) if code in _ANSWERS), words)
    return words if labels_of(words) == labels_of(coded) else coded


def _named(system: str, names: dict[str, str]) -> str:
    return next((name for pattern, name in names.items() if re.search(pattern, system, re.IGNORECASE)), "")
