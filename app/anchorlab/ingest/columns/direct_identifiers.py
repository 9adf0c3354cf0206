"""Recognise the columns that name a person directly: names, addresses, phone numbers and national numbers."""

import re

import pandas as pd

from anchorlab.ingest.source import column_names
from anchorlab.ingest.source.table import are_simple, sample, share_matching
from anchorlab.ingest.values.dates import holds_dates
from anchorlab.ingest.values.person_names import are_person_names

_ADDRESS = (
    "address|addr|^addline|adres|street|stra(?:ss|ß)e|indirizzo|direcci[oó]n|domicilio|endere[cç]o|postcode|postalcode|zipcode"
    "|anschrift|postnummer|postnr|postleitzahl|c[oó]digopostal|codepostal|eircode|housen(?:o|umber)|latitude|longitude"
)
# Anywhere in a header that has lost its spaces.
_PARTS = re.compile(
    f"{_ADDRESS}|forename|surname|maiden|nickname|initials|nextofkin|emergencycontact|fornavn|e[tf]terna[vm]n|förnamn"
    "|vorname|nachname|geburtsname|voornaam|achternaam|pr[eé]nom$|apellido|cognome|sobrenome|email"
    "|knownas|^alias|^aka$|sukunimi|etunimi|nazwisko|^imi[eę]$|p[rř][ií]jmen[ií]|soyad|фамилия|отчество|^имя$|^фио$|адрес"
    "|姓名|氏名|住所|地址"
    "|soc(?:ial)?sec|nhsn|passport|^drivers|drivinglicen|nationalid|nationalinsurance|personnummer|f(?:ø|oe?)dselsn"
    "|codicefiscale|versichertenn|(?:insurance|policy|medicare|medicaid|account|healthcard|national|identity|contact)"
    "(?:no$|nr|num|id$|card)"
)
# Whole words that also have innocent meanings, so they count only where the values are numbers.
_NUMBER_WORDS = re.compile(
    r"ssn|sin|nino|ni|nhs|chi|nhi|mbi|hicn|cpr|bsn|dni|nif|nie|cpf|nir|fnr|pnr|ahv|pesel|ppsn|aadhaar|acct|mrn"
    r"|ohip|phn|ramq|kvnr|nric|ihi|hetu|curp|rut|policy|landline|handy|pager"
    r"|.*phone.*|.*t[eé]l[eé]fon.*|tel|tlf|fax|mob|mobile?|cell|contact|plz|zip|fips|lat|lon|lng"
)
_NAME_WORDS = re.compile("names?|nm|navn|namn|naam|nom|nombres?|nome")
_NAME_PARTS = "first|last|middle|given|family|full|legal|preferred|birth|christian|married|sur|f|l|m"
_CLINICIANS = "doctor|gp|pcp|physician|clinician|consultant|attending|surgeon"
_PEOPLE = (
    "patients?|pt|pat|person|subject|participant|client|member|resident|pasient|paciente|child|baby|mother|father"
    "|parent|spouse|partner|relative|guardian|carer|caregiver|kin|nok|contact|insured|subscriber|guarantor|informant"
    f"|{_CLINICIANS}|dr|provider|prov|nurse|midwife|therapist|worker|referrer|prescriber|author|signed|signature|staff|user|by"
)
# Without one of these in its header, a column of single words or small numbers identifies nobody.
_SUSPECT = re.compile(f"{_PARTS.pattern}|{_NAME_WORDS.pattern}|first|last|middle|given|family|{_CLINICIANS}")
_PLACES = ("city", "town", "county", "birthplace", "suburb", "village", "ort", "poststed")  # beside an address
# These are often named after people.
_NAMESAKES = re.compile(
    "ward|unit|site|hospital|clinic$|centre|center|facility|department|location|room|city|town|county|state|country"
    "|region|district|month|race|ethnic|colou?r|diagnos|disease|drug|medication|brand|manufacturer|device|procedure"
)
_CAPITALISED = r"[A-ZÀ-Þ][^\s\d,]*"
PERSON_NAME = rf"(?-i:{_CAPITALISED}(?:,? {_CAPITALISED}|, ?{_CAPITALISED}){{1,3}})"
_TELLING_VALUES = (
    r"[^\s@]+@[^\s@]+\.\w+",
    r"\d{3}-\d\d-\d{4}",  # a social security number
    r"\+\d[\d ()-]{8,16}|(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}|0\d{2,4} \d{3,4} ?\d{3,4}",  # a phone or NHS number
    r"[A-Z]{1,2}\d[A-Z\d]? \d[A-Z]{2}",  # a British postcode
    r"\d+\w?,? [\w .']+ (?:street|st|road|rd|avenue|ave|lane|ln|drive|close|way|court|boulevard|blvd)\b.{0,60}",
    r"[^\d,]{2,30}(?:stra(?:ss|ß)e|str\.|weg|gasse|straat|laan|gata|gatan|gade|veien|vej|vägen) \d.{0,40}",
    r"(?:\d+,? (?:rue|avenue|boulevard|chemin) |(?:calle|avenida|avda\.|rua|viale|piazza) \D{3,40}\d).{0,60}",
    rf"(?:mrs?|ms|miss|dr|prof)\.? (?-i:{_CAPITALISED}(?: {_CAPITALISED}){{0,3}})",
)
TICK = "[01yn]|yes|no|true|false|(?:un)?checked"
_SAMPLE_VALUES = 100


def identifier_columns(rows: pd.DataFrame) -> list[str]:
    """The columns that hold direct identifiers, by their names or their values."""
    identifiers = [name for name in rows.columns if _is_identifier(name, sample(rows[name], _SAMPLE_VALUES))]
    has_address = any(re.search(f"{_ADDRESS}|^zip", column_names.key(name)) for name in identifiers)
    places = [name for name in rows.columns if has_address and name.rpartition("_")[2] in _PLACES]
    return [name for name in rows.columns if name in identifiers or name in places]


def are_long_serial_numbers(values: "pd.Series[str]") -> bool:
    """Whether nearly every row has its own long number, as in a column of national numbers under any header."""
    if len(values) < 3 or are_simple(values) or values.nunique() < 0.9 * len(values) or holds_dates(values):
        return False
    return share_matching(values, r"[a-z]{0,4}[ -]?(?:\d[ -]?){7,}\w{1,4}") > 0.8


def _is_identifier(name: str, values: "pd.Series[str]") -> bool:
    key, words = column_names.key(name), [word.rstrip("0123456789") or word for word in name.split("_")]
    if not _NAMESAKES.search(key) and are_person_names(values):
        return True
    if are_simple(values) and not (_SUSPECT.search(key) or any(map(_NUMBER_WORDS.fullmatch, words))):
        return False
    # "Telephone note", "Date of phone call" and "Has a phone" identify nobody.
    if column_names.names_text(name) or holds_dates(values) or share_matching(values, f"{TICK}|unknown") > 0.9:
        return False
    if len(values) and values.str.count(r"\s+").mean() > 12:
        return False
    if _PARTS.search(key) or share_matching(values, "|".join(_TELLING_VALUES)) > 0.6:
        return True
    if any(map(_NUMBER_WORDS.fullmatch, words)) and "count" not in words:
        digits = 3 if _NUMBER_WORDS.fullmatch(words[-1]) else 5  # "phone", or perhaps "phone calls"
        if values.empty or (values.str.count("[0-9]") >= digits).mean() > 0.5:
            return True
    if re.fullmatch(f"(?:{_PEOPLE})?s?(?:{_NAME_PARTS}){{0,2}}(?:{_NAME_WORDS.pattern})(?:{_NAME_PARTS})?\\d*", key):
        return True
    names_person = any(re.fullmatch(_PEOPLE, word) for word in words)
    if any(map(_NAME_WORDS.fullmatch, words)):
        return names_person or any(word in ("first", "last", "middle") for word in words)
    if re.fullmatch(f"(?:{_PEOPLE})?(?:first|last|middle|given|family)|{_CLINICIANS}", key):
        return values.empty or share_matching(values, f"(?-i:{_CAPITALISED}.*)") > 0.8
    return re.fullmatch(_PEOPLE, words[-1]) is not None and share_matching(values, PERSON_NAME) > 0.6
