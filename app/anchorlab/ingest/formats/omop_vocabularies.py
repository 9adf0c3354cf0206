"""How the codes of OMOP's vocabularies, which FHIR and ATLAS use too, become an event's source and code."""

import re

import pandas as pd

from anchorlab.core.index.icd import is_known
from anchorlab.ingest.values.icd_codes import ICD9, ICD10

ICD_SOURCES = pd.Series(
    {"ICD9CM": "icd9", "ICD9Proc": "icd9_procedure", "ICD10PCS": "icd10_procedure"}
    | dict.fromkeys(("ICD10", "ICD10CM", "ICD10GM", "ICD10CN", "KCD7", "CIM10"), "icd10"),
    dtype="str",
)
_DRUG_VOCABULARIES = ("RxNorm", "NDC")  # their numbers differ in length, as do those of the next
_OTHER_VOCABULARIES = ("SNOMED", "CPT4", "LOINC")
_ICD_FORMS = {"icd9": ICD9, "icd10": ICD10}
_ASKS_FOR_IDENTIFIER = (
    r"(?:patient(?:'s)? )?(?:(?:home|street|mailing|e-?mail) )?(?:address|(?:first|given|last|family|full) name|name"
    r"|(?:tele)?phone(?: number)?|e-?mail|(?:zip|postal) code|(?:social security|medical record) number)(?: \[.*)?"
)


def is_own_number(source: "pd.Series[str]", vocabulary: "pd.Series[str]") -> "pd.Series[bool]":
    """Whether a bare number in each source means a code of this vocabulary, as drug:161 means RxNorm's."""
    is_own = vocabulary.isin(_OTHER_VOCABULARIES).mask(source == "drug", vocabulary.isin(_DRUG_VOCABULARIES))
    return is_own.mask(source == "vaccine", vocabulary == "CVX")


def distinct_codes(source: "pd.Series[str]", vocabulary: "pd.Series[str]", code: "pd.Series[str]") -> "pd.Series[str]":
    """The codes, with its vocabulary before each number that could be taken for another's: "CVX 161"."""
    is_bare = is_own_number(source, vocabulary) | vocabulary.isin(["", *ICD_SOURCES.index])
    return code.where(is_bare | ~code.str.fullmatch(r"\d+"), vocabulary + " " + code)


def icd_diagnoses(written: "pd.Series[str]") -> pd.DataFrame:
    """The `source` and `code` of each source value that is an ICD diagnosis, with or without a prefix: ICD10CM:F05.

    A V or E code of both versions follows most of the others.
    """
    codes = written.str.upper().str.replace(r"^ICD[^:|]*[:|] ?", "", regex=True)
    fitting = {
        code: [system for system, form in _ICD_FORMS.items() if re.fullmatch(form, code) and _exists(system, code)]
        for code in codes.unique()
    }
    versions = [systems[0] for systems in fitting.values() if len(systems) == 1]
    usual = "icd9" if versions.count("icd9") > versions.count("icd10") else "icd10"
    sources = {code: systems[0] if len(systems) == 1 else usual for code, systems in fitting.items() if systems}
    return pd.DataFrame({"source": codes.map(sources), "code": codes}).dropna().astype("str")


def without_identifiers(events: pd.DataFrame) -> pd.DataFrame:
    """The events without the answers to questions that ask for a name, an address or the like."""
    return events.assign(value=events["value"].mask(asks_for_identifier(events), ""))


def asks_for_identifier(events: pd.DataFrame) -> "pd.Series[bool]":
    """Which events are such questions. One that has no description may have its words for a code."""
    words = events["description"].where(events["description"] != "", events["code"])
    return words.str.fullmatch(_ASKS_FOR_IDENTIFIER, case=False)


def _exists(system: str, code: str) -> bool:
    """A dotted code need only have a known category, since editions differ below that."""
    return is_known(system, code.partition(".")[0])
