"""The data types of FHIR R4, as text."""

import re

from anchorlab.ingest.jsonlines import Json

ICD_SYSTEMS = {
    r"icd-?10-?pcs|cms\.gov/Medicare/Coding/ICD10|113883\.6\.4$": "icd10_procedure",
    r"113883\.6\.104$": "icd9_procedure",
    r"icd-?10|113883\.6\.(90|3)$": "icd10",
    r"icd-?9|113883\.6\.(103|2|42)$": "icd9",
}


def display(concept: Json) -> str:
    """A CodeableConcept in words."""
    codings = concept.get("coding", [])
    wordings = [concept.get("text"), *(coding.get(field) for field in ("display", "code") for coding in codings)]
    return next(filter(None, wordings), "")


def codes(*concepts: Json) -> set[str]:
    return {coding.get("code", "") for concept in concepts for coding in concept.get("coding", [])}


def coded(concept: Json, source: str) -> tuple[str, str, str]:
    """Source, code and description. Codings translate each other, so one is taken: ICD if there is one."""
    codings = [coding for coding in concept.get("coding", []) if coding.get("code")]
    for coding in codings:
        for system, icd in ICD_SYSTEMS.items():
            if re.search(system, coding.get("system", ""), re.IGNORECASE):
                icd = "icd9_procedure" if (icd, source) == ("icd9", "procedure") else icd
                return icd, coding["code"], coding.get("display") or concept.get("text", "")
    if not codings:
        return source, display(concept), ""
    coding = next((coding for coding in codings if coding.get("userSelected")), codings[0])
    return source, coding["code"], coding.get("display") or concept.get("text", "")


def moment(resource: Json, *fields: str) -> str:
    """The first of these fields that is there: a dateTime, an instant, or the start of a Period."""
    for field in fields:
        for suffix in ("", "DateTime", "Instant", "Period"):
            value = resource.get(field + suffix)
            if found := (value.get("start") or value.get("end") if isinstance(value, dict) else value):
                return str(found)
    return ""


def observed(part: Json) -> str:
    """The value[x] of an Observation or of one of its components."""
    match next(((field, value) for field, value in part.items() if field.startswith("value")), None):
        case "valueQuantity", quantity:
            return str(quantity.get("comparator", "") + quantity.get("value", ""))
        case "valueCodeableConcept", concept:
            return display(concept)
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
