"""The column names that hospitals and research databases use, each list best first."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache

_LONGEST_REMEMBERED = 60  # characters; what is longer is mostly prose


def _words(text: str) -> tuple[str, ...]:
    return tuple(text.split())


def normalise(header: str) -> str:
    """A header in lower case with underscores: `Patient ID` and `patient-id` are `patient_id`."""
    return _remembered(header) if len(header) <= _LONGEST_REMEMBERED else _remembered.__wrapped__(header)


@lru_cache(maxsize=2**14)  # each of up to 5,000 headers is asked about many times
def _remembered(header: str) -> str:
    return re.sub(r"[\W_]+", "_", unicodedata.normalize("NFKC", header).lower()).strip("_")


def key(name: str) -> str:
    """A name as the lists below spell it, so that `PatientId` is `patient_id` too."""
    return normalise(name).replace("_", "")


def source_name(written: str) -> str:
    """The name of a source of codes: `ICD-10-CM` is `icd10`, and `Lab test` is `lab_test`."""
    name = re.sub(r"^icd_?0?(9|10)(?:_?cm$)?", r"icd\1", normalise(written))
    return re.sub(r"^(icd9|icd10)_?(?:pcs|proc)$", r"\1_procedure", name) or "code"


def as_attribute(name: str) -> str:
    """A column's name as an attribute, which must differ from those of the records' own columns."""
    return f"{name}_2" if name in ("patient_id", "visit_id", "time") else name


def ranked(columns: list[str], names: tuple[str, ...]) -> list[str]:
    """The columns that have one of these names, best first."""
    return sorted((column for column in columns if key(column) in names), key=lambda column: names.index(key(column)))


def names_text(header: str) -> bool:
    """Whether a header says that its column holds notes."""
    ending = r"_(?:text|txt|notes?|comments?|narrative|letter|addendum|remarks?)(?:_?\d+)?$"
    if key(header) in NOTE_TYPE:
        return False
    return key(header).rstrip("0123456789") in TEXT or re.search(ending, normalise(header)) is not None


def numbers_lines(headers: Iterable[str]) -> bool:
    """Whether one of the columns numbers the pieces into which a long note was cut."""
    return any(key(header) in LINE for header in headers)


PATIENT = _words(
    "patientid subjectid personid patid ptid pid mrn patmrnid patientmrn medicalrecordnumber patientnumber patientno "
    "patientnr patientnum patientidentifier patientkey patientdurablekey uniquepid vaersid participantid studyid "
    "usubjid memberid hospitalnumber hospitalno hospno hospnumber nhsnumber pasientid pasientnr løpenr lopenr "
    "idpaciente pacienteid nhc patientenid patientennummer patientennr patnr patno ptno subjid desynpufid beneid nhsno "
    "urn"
)
# Taken for the patient only when nothing better is there; a row's own id, only when there is no stay id either.
PERSON = _words("patient subject person participant pasient paciente")
ROW = _words("recordid caseid id")
VISIT = _words(
    "visitid hadmid encounterid visitoccurrenceid admissionid stayid icustayid patientunitstayid patenccsnid csn "
    "episodeid visitnumber encounternumber encounternum encounter oppholdid"
)
NOTE_ID = _words("noteid documentid docid notatid")
REPORT_ID = _words("reportid orderprocid notecsnid orderid")  # a note's id, where its pieces are numbered
LINE = _words("line linenumber lineno linenum linenr lineseq noteline textline chunk chunknumber partnumber")
TIME = _words(
    "datetime timestamp charttime notedatetime notetime eventtime starttime date notedate dateofnote chartdate "
    "eventdate documentdate servicedate dateofservice startdate start time tidspunkt dato fecha tid klokkeslett hora"
)
STAY_START = _words("admitted admittime admissiondate admitdate admissiontime dateofadmission hospadmsntime intime")
STAY_END = _words("discharged dischtime dischargedate dischargetime dateofdischarge hospdischtime outtime")
DEATH = _words("deathdate dod dateofdeath")
NOTE_TYPE = _words(
    "notetype category documenttype doctype notecategory type notetitle documenttitle eventtitletext notattype tipo"
)
SECTION = _words("section sectionname heading")
PLAIN_TEXT = _words(
    "text notetext note notes reporttext documenttext freetext body content tekst notat texto nota observationblob"
)
TEXT = PLAIN_TEXT + _words(
    "narrative report comment comments history chiefcomplaint triageassessment mdcomments impression findings "
    "assessment summary dischargesummary hpi kommentar addendum remarks presentingcomplaint reasonforvisit "
    "pmh pmhx pastmedicalhistory medicalhistory"
)
SOURCE = _words("source codesystem codetype system vocabulary vocabularyid kodeverk")
PLAIN_CODE = _words("code eventcode conceptcode conceptcd itemid kode codigo código")
CODE_VERSION = _words("icdversion codeversion dxtype pxtype dxver dxversion icdtype icdflag dxcodetype")
DESCRIPTION = _words(
    "description codedescription longtitle shorttitle display label vaxname drugname testname labname beskrivelse "
    "descripcion descripción diagnosisstring icdtitle diagnosisdescription diagnosisname dxname"
)
VALUE = _words("value valuenum result resultvalue labresult ordvalue dosevalrx dose verdi valor")
# Exports that keep a result's words and its number apart.
VALUE_PARTS = _words(
    "value valuenum nvalnum tvalchar resultnum resultqual ordvalue ordnumvalue labresult labresulttext"
)
UNIT = _words(
    "unit units uom valueuom unitofmeasure resultunit resultunits valueunit referenceunit unitscd doseunit doseunitrx "
    "labmeasurenamesystem enhet einheit unidad unidades"
)
FLAG = _words("flag abnormalflag abnormal resultflag valueflagcd abnind interpretation")
# Whether a row's note or event took place: in words, as a tick if it did not, or as a tick if it did.
STATUS = _words(
    "maraction maractionname eventtxt adminstatus administrationstatus notestatus docstatus documentstatus orderstatus "
    "resultstatus reportstatus verificationstatus statusdescription action status"
)
NOT_DONE = _words(
    "iserror inerror enteredinerror isdeleted deleted iscancelled cancelled canceled "
    "drugordercancelled notgiven void voided"
)
DONE = _words("given administered wasgiven dosegiven")
PARENT = _words("parent parentcode")
OWN_RESULTS = _words("verdict anchored")  # of a review sheet and a ranked list
LABEL = OWN_RESULTS + _words("phenotype label labels goldstandard groundtruth")
AGE = _words("age anchorage ageyrs ageyears ageinyears")
SEX = _words("sex gender")
BIRTH = _words("birthdate dateofbirth dob fødselsdato fechanacimiento geburtsdatum birthday born")
PERSONAL = AGE + SEX + BIRTH + _words("race ethnicity alder kjønn edad sexo")
BOOKKEEPING = _words(
    "rowid seqnum noteseq storetime cgid author line index repeatinstance repeatinstrument redcaprepeatinstance "
    "redcaprepeatinstrument complete"
)

# A code column's name, without any trailing number, and the source of its codes. "icd" awaits its version.
CODE_SOURCES = {
    "icd": _words("icd icdcode icdcodes"),
    "diagnosis": _words(
        "diagnosis diagnoses diagnosiscode diagnosiscodes diag dx dxcode primarydiagnosis secondarydiagnosis "
        "diagnose diagnosekode diagnostico diagnóstico"
    ),
    "condition": _words("condition conditions conditioncode"),
    "procedure": _words("procedure procedures procedurecode proc px prosedyre"),
    "drug": _words(
        "drug drugs drugname drugcode medication medications medicationname med meds medname rxnorm rxnormcode rxcui "
        "rxnormcui legemiddel"
    ),
    "gsn": _words("gsn gsncode gcnseqno"),
    "ndc": _words("ndc ndccode"),
    "atc": _words("atc atccode atckode"),
    "lab": _words("lab labname labcode labtest test testname testcode loinc loinccode labloinc analyte componentname"),
    "organism": _words("organism organismname orgname pathogen microorganism isolate"),
    "specimen": _words("spectypedesc"),
    "susceptibility": _words("abname"),
    "cpt": _words("cpt cptcode cptcd hcpcs hcpcscd"),
    "drg": _words("drg drgcode"),
    "snomed": _words("snomed snomedcode"),
    "vaccine": _words("vaccine vaccines vaxtype cvx"),
    "symptom": _words("symptom"),
}
# Other codes for the drug that a row names.
DRUG_CODES = (
    CODE_SOURCES["gsn"] + CODE_SOURCES["ndc"] + CODE_SOURCES["atc"] + _words("rxnorm rxnormcode rxcui rxnormcui")
)
# For a column called just `code`: a word in the file's name, and the source it implies.
FILE_SOURCES = {
    "diagnos": "diagnosis", "condition": "condition", "proc": "procedure", "med": "drug", "drug": "drug",
    "prescription": "drug", "lab": "lab", "immuni": "vaccine", "vaccin": "vaccine", "observation": "observation",
}  # fmt: skip

IDS = frozenset(PATIENT + PERSON + ROW + VISIT)
KNOWN = IDS.union(
    NOTE_ID, TIME, NOTE_TYPE, TEXT, SOURCE, PLAIN_CODE, PARENT, PERSONAL, DESCRIPTION, VALUE, *CODE_SOURCES.values(),
    ["conceptid", "conceptname"],
)  # fmt: skip
