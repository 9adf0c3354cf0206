"""Turn FHIR resources into patients, stays, notes and events. Nothing that a resource links to is fetched."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeAlias

from anchorlab.core.prose import counted
from anchorlab.core.records.merge import digest
from anchorlab.core.records.note_identifiers import Relation, claim
from anchorlab.core.records.spool import SpooledTexts
from anchorlab.ingest.columns.collect import Collection, TableReport
from anchorlab.ingest.formats.fhir.attachments import attachments_text
from anchorlab.ingest.formats.fhir.datatypes import (
    UnusableError,
    codes,
    codings_of,
    comments_of,
    display,
    moment,
    result_of,
)
from anchorlab.ingest.formats.fhir.frames import GatheredRows, Rows, Version
from anchorlab.ingest.formats.fhir.times import history_time, names_a_day, note_time
from anchorlab.ingest.formats.fhir.void_resources import is_revision, why_void
from anchorlab.ingest.formats.json import Json, objects
from anchorlab.ingest.source.files import File, check_cell
from anchorlab.ingest.source.table import Rejection, as_text

Row: TypeAlias = tuple[GatheredRows, tuple[str, ...]]  # the table that it belongs in, and its cells


class EventType(NamedTuple):
    """How one type of resource gives an event."""

    source: str
    concept: str  # the field that holds its code
    times: tuple[str, ...]
    is_history: bool = False  # its first time is a beginning, which can lie years before its second


EVENT_TYPES = {
    "Condition": EventType("condition", "code", ("onset", "recordedDate"), is_history=True),
    "Procedure": EventType("procedure", "code", ("performed",)),
    "Observation": EventType("lab", "code", ("effective", "issued")),
    "MedicationRequest": EventType("drug", "medicationCodeableConcept", ("authoredOn",)),
    "MedicationAdministration": EventType("drug", "medicationCodeableConcept", ("effective",)),
    "MedicationStatement": EventType("drug", "medicationCodeableConcept", ("effective", "dateAsserted"), True),
    "MedicationDispense": EventType("drug", "medicationCodeableConcept", ("whenHandedOver", "whenPrepared")),
    "Immunization": EventType("vaccine", "vaccineCode", ("occurrence", "recorded")),
    "AllergyIntolerance": EventType("allergy", "code", ("onset", "recordedDate"), is_history=True),
}
NOTE_TYPES = ("DocumentReference", "DiagnosticReport")
LINKED_TYPES = ("Medication", "Binary")  # read only through the resources that refer to them
READ_TYPES = {"Patient", "Encounter", *NOTE_TYPES, *EVENT_TYPES, *LINKED_TYPES}
# These are read last, because they need a stay or an attachment, or may repeat a document.
_WAITING_TYPES = {*NOTE_TYPES, *(kind for kind, event in EVENT_TYPES.items() if event.is_history)}
SEXES = {"male": "M", "female": "F"}
US_CORE = "http://hl7.org/fhir/us/core/StructureDefinition/us-core-"
NO_TEXT = "It has no attachment in the export that is text, HTML, RTF, Word or PDF."


def is_fhir(head: str) -> bool:
    """Whether the beginning of a JSON file is that of FHIR resources."""
    return re.search(r'"resourceType"\s*:\s*"[A-Z]', head) is not None


@dataclass
class _Account:
    """What became of one file's resources."""

    name: str
    number: int
    kinds: Counter[str] = field(default_factory=Counter)
    damaged: list[Rejection] = field(default_factory=list)
    unusable: list[Rejection] = field(default_factory=list)

    def report(self, into: Collection) -> None:
        read = sorted(self.kinds.keys() & READ_TYPES)
        loaded = sum(self.kinds[kind] for kind in read) - len(self.unusable)
        kind = f"FHIR {', '.join(read or self.kinds)}"
        into.reports.append(TableReport(self.name, kind, self.kinds.total() + len(self.damaged), loaded, []))
        into.reject(self.name, sorted(self.damaged + self.unusable))
        if others := [f"{count:,} {kind}" for kind, count in self.kinds.items() if kind not in READ_TYPES]:
            into.notices.append(f"Left out of {self.name}, as types that are not read: {', '.join(others)}.")


def read_fhir(files: list[File], into: Collection, progress: Callable[[str], None]) -> None:
    """Read files of FHIR resources, which may refer to one another."""
    reader = _Reader()
    accounts = [_Account(file.name, into.next_file()) for file in files]
    waiting = []
    for file, account in zip(files, accounts, strict=True):
        progress(f"Reading {file.name}")
        for line, item in objects(file.name, file.lines(), account.damaged, keeps_nulls=False):
            for resource in reader.unbundled(item):
                kind = as_text(resource.get("resourceType", "unknown"))
                account.kinds[kind] += 1
                if kind in _WAITING_TYPES or (kind in READ_TYPES and "medicationReference" in resource):
                    waiting.append((kind == "DiagnosticReport", reader.set_aside(resource), line, account))
                elif kind in READ_TYPES:
                    reader.add(line, resource, account)
    for _, number, line, account in sorted(waiting):
        reader.add(line, json.loads(reader.aside[number]), account)
    for account in accounts:
        account.report(into)
    if reader.unread_forms:
        reports = counted(reader.unread_forms, "report")
        into.notices.append(f"The attachment of {reports} could not be read, so only the conclusion was loaded.")
    reader.rows.deliver(into)


class _Reader:
    def __init__(self) -> None:
        self.addresses: dict[str, str] = {}  # a bundle's fullUrl -> Type/id
        self.aside = SpooledTexts()  # resources that are needed later, as JSON
        self.linked: dict[str, int] = {}  # their numbers there
        self.periods: dict[str, Json] = {}  # by the Encounter's id
        self.documented: set[tuple[str, ...]] = set()
        self.unread_forms = 0
        self.rows = Rows()

    def set_aside(self, resource: Json) -> int:
        self.aside.append(json.dumps(resource))
        return len(self.aside) - 1

    def unbundled(self, item: Json) -> Iterator[Json]:
        if item.get("resourceType") != "Bundle" or not isinstance(item.get("entry"), list):
            yield item
            return
        entries = [
            entry for entry in item["entry"] if isinstance(entry, dict) and isinstance(entry.get("resource"), dict)
        ]
        reused = {}  # addresses that an earlier bundle gave to another resource, such as another patient
        for entry in entries:
            if isinstance(address := entry.get("fullUrl"), str):
                resource = entry["resource"]
                resource.setdefault("id", re.split("[:/]", address)[-1])
                meant = f"{resource.get('resourceType')}/{resource['id']}"
                if self.addresses.setdefault(address, meant) != meant:
                    reused[address] = meant
        if reused:
            _redirect(entries, reused)
        for entry in entries:
            yield from self.unbundled(entry["resource"])

    def add(self, line: int, resource: Json, account: _Account) -> None:
        try:
            void = why_void(resource)
            rows = [] if void else list(self._rows(resource))
            cells = [[as_text(cell).strip() for cell in row] for _, row in rows]
            check_cell(max((len(cell) for row in cells for cell in row), default=0), f"{account.name}, line {line},")
            serial = self.rows.next_serial(self._version(resource, void=bool(void)))
            for (table, _), row in zip(rows, cells, strict=True):
                table.append([*row, str(account.number), str(serial)])
            reason = void
        except UnusableError as error:
            reason = str(error)
        except (AttributeError, TypeError, KeyError, IndexError):
            reason = "A field is missing, or does not have the shape that FHIR R4 gives it."
        if reason:
            account.unusable.append(Rejection(line, reason, as_text(resource)))

    def _version(self, resource: Json, void: bool) -> Version | None:
        if "id" not in resource or resource["resourceType"] in LINKED_TYPES:
            return None
        updated = as_text(resource.get("meta", {}).get("lastUpdated"))
        withdraws = void and resource["resourceType"] not in ("Patient", "Encounter")  # which have no stored id
        return Version(self._patient(resource), _record_id(resource), updated, withdraws, void or is_revision(resource))

    def _rows(self, resource: Json) -> Iterator[Row]:
        kind = resource["resourceType"]
        if kind in LINKED_TYPES:
            self.linked[_record_id(resource)] = self.set_aside(resource)
        elif kind == "Patient":
            yield self.rows.people, _person(resource)
        elif kind == "Encounter":
            period, setting = resource.get("period", {}), resource.get("class", {}).get("code", "")
            stay = self._ids(resource)[0], resource["id"], setting, period.get("start"), period.get("end")
            self.periods[resource["id"]] = period
            yield self.rows.stays, stay
        elif kind in EVENT_TYPES:
            yield from self._events(resource, EVENT_TYPES[kind])
        elif kind == "DocumentReference":
            yield self.rows.notes, self._document(resource)
        else:
            yield from self._report(resource)

    def _address(self, reference: str) -> str:
        """Type/id, from a relative, absolute or versioned reference."""
        return self.addresses.get(reference) or "/".join(reference.partition("/_history/")[0].split("/")[-2:])

    def _id(self, reference: Json, kind: str) -> str:
        address = self._address(reference.get("reference", ""))
        match = re.fullmatch(rf"(?:{kind}/|urn:uuid:)([^/?]+)", address)
        return match[1] if match else ""

    def _patient(self, resource: Json) -> str:
        return self._id(resource.get("subject") or resource.get("patient", {}), "Patient")

    def _ids(self, resource: Json) -> tuple[str, str]:
        if not (patient := self._patient(resource)):
            raise UnusableError("It does not refer to a patient by id.")
        context = resource.get("context", {})
        encounter = resource.get("encounter") or (context.get("encounter") or [context])[0]
        return patient, self._id(encounter, "Encounter")

    def _follow(self, resource: Json, reference: str) -> Json:
        contained = {f"#{part.get('id')}": part for part in resource.get("contained", [])}
        if part := contained.get(reference):
            return dict(part)
        number = self.linked.get(self._address(reference))
        return {} if number is None else dict(json.loads(self.aside[number]))

    def _events(self, resource: Json, kind: EventType) -> Iterator[Row]:
        concept, source = resource.get(kind.concept, {}), kind.source
        if reference := resource.get("medicationReference"):
            medication = self._follow(resource, reference.get("reference", ""))
            concept = medication.get("code") or {"text": reference.get("display", "")}
        if source == "lab" and (classes := codes(*resource.get("category", []))):
            source = "lab" if classes & {"laboratory", "vital-signs"} else "observation"
        if not display(concept):
            raise UnusableError("It has no code, or refers to a Medication that is not in the export.")
        ids, time, onset = self._ids(resource), moment(resource, *kind.times), ""
        if kind.is_history:
            onset, recorded = (moment(resource, name) for name in kind.times)
            time = history_time(onset, recorded, self.periods.get(ids[1], {}))
        if not names_a_day(time):  # it is remembered history, and its first day would become time zero
            time = ""
        components = [(part["code"], part) for part in resource.get("component", []) if display(part["code"])]
        for coded, part in [(concept, resource), *components]:
            for coding in codings_of(coded, source):
                yield self.rows.events, (*ids, _record_id(resource), *coding, time, onset, *result_of(part))
        for written, text in comments_of(resource):
            comment = f"{resource['resourceType']} comment", "", written if names_a_day(written) else "", text
            yield self.rows.comments, (*ids, _record_id(resource), *comment)

    def _text(self, resource: Json, attachments: list[Json]) -> str:
        return attachments_text(
            [part if part.get("data") else part | self._follow(resource, part.get("url", "")) for part in attachments]
        )

    def _document(self, resource: Json) -> tuple[str, ...]:
        text = self._text(resource, [content["attachment"] for content in resource["content"]])
        if not text:
            raise UnusableError(NO_TEXT)
        ids, note_id = self._ids(resource), _record_id(resource)
        kind = display(resource.get("type") or (resource.get("category") or [{}])[0])
        note = *ids, note_id, kind, "", note_time(resource, self.periods.get(ids[1], {})), text
        self._remember_replacements(resource, ids[0])
        self.documented.add((*ids, digest(text)))
        return note

    def _remember_replacements(self, document: Json, patient: str) -> None:
        """A document names the one that it replaces by its id, or by an identifier that may be met later."""
        for identifier in (document.get("masterIdentifier", {}), *document.get("identifier", [])):
            if "id" in document:
                self._claim(document, patient, "(has)", identifier)
        for relation in document.get("relatesTo", []):
            if relation.get("code") != "replaces":
                continue
            target = relation.get("target", {})
            if not (replaced := self._id(target, "DocumentReference")):
                self._claim(document, patient, "(replaces)", target.get("identifier", {}))
            elif replaced != document.get("id"):
                self.rows.replaced.add((patient, as_text(f"DocumentReference/{replaced}")))

    def _claim(self, document: Json, patient: str, relation: Relation, identifier: Json) -> None:
        if value := as_text(identifier.get("value")):
            name = f"{as_text(identifier.get('system'))}|{value}"
            self.rows.claims.append(claim(patient, _record_id(document), relation, name))

    def _report(self, resource: Json) -> Iterator[Row]:
        ids, time, report_id = self._ids(resource), moment(resource, "effective", "issued"), _record_id(resource)
        concept, forms = resource.get("code", {}), resource.get("presentedForm", [])
        conclusion = resource.get("conclusion", "")
        findings = [(finding, "condition") for finding in resource.get("conclusionCode", []) if display(finding)]
        try:
            if not (text := self._text(resource, forms)) and forms:
                raise UnusableError(NO_TEXT)
        except UnusableError:
            if not (conclusion or findings):
                raise
            text = ""
            self.unread_forms += 1
        conclusion = "" if _ends_in(text, conclusion) else conclusion
        is_repeat = (*ids, digest(text)) in self.documented  # US Core asks servers to offer such notes both ways
        if is_repeat and not (conclusion or findings):
            raise UnusableError("The same note was loaded from a DocumentReference.")
        if not (text or conclusion):
            if not (findings or display(concept)):
                raise UnusableError("It has neither text nor a code.")
            findings = [(concept, "report"), *findings] if display(concept) else findings
        for section, words in (("", "" if is_repeat else text), ("conclusion", conclusion)):
            if words:
                yield self.rows.notes, (*ids, report_id, display(concept), section, time, words)
        for finding, source in findings:
            for coding in codings_of(finding, source):
                yield self.rows.events, (*ids, report_id, *coding, time, "", "", "", "")


def _redirect(part: object, addresses: dict[str, str]) -> None:
    """Change every reference to one of these addresses, at any depth, into what it stands for."""
    if isinstance(part, dict):
        for name in ("reference", "url"):
            if isinstance(address := part.get(name), str):
                part[name] = addresses.get(address, address)
        part = list(part.values())
    for child in part if isinstance(part, list) else ():
        _redirect(child, addresses)


def _person(resource: Json) -> tuple[str, ...]:
    extensions = {extension.get("url"): extension for extension in resource.get("extension", [])}
    race, ethnicity = (
        next((part.get("valueString", "") for part in parts if part.get("url") == "text"), "")
        for parts in (extensions.get(US_CORE + name, {}).get("extension", []) for name in ("race", "ethnicity"))
    )
    gender: str = resource.get("gender", "")
    born, died = resource.get("birthDate", ""), resource.get("deceasedDateTime", "")
    return resource["id"], SEXES.get(gender, gender), race, ethnicity, born, died


def _ends_in(report: str, conclusion: str) -> bool:
    """Whether a report closes with its conclusion. The same words elsewhere may only be the question that was asked."""
    before = report.removesuffix(conclusion.strip())
    return before != report and before.rstrip(" ")[-1:] in ("", "\n", ".", ":")


def _record_id(resource: Json) -> str:
    return as_text(f"{resource['resourceType']}/{resource['id']}") if "id" in resource else ""
