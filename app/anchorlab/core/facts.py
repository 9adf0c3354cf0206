"""The structured part of the index. Events and attribute values share one form: a source, a code, a time, a value."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from anchorlab.core.arrangement import Arrangement
from anchorlab.core.arrays import Floats, Ints, Times, place_of
from anchorlab.core.icd import describe, lineage, systems_of
from anchorlab.core.patterns import tidy, write_code
from anchorlab.core.records import IDS
from anchorlab.core.text import fold

_NUMBER = r"^\s*(?P<sign>[<>]?)(?P<equal>=?)\s*(?P<number>[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)\s*$"
_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}(?:[T ][0-9:.]+)?"


@dataclass(frozen=True, eq=False)
class Facts:
    """The first `event_count` facts are the arranged events, in order. The attribute values follow."""

    sources: list[str]  # folded and sorted; attribute names are among them
    attributes: list[str]
    source_start: Ints  # [source + 1] its first code
    keys: list[str]  # [code] folded; sorted within each source
    codes: list[str]  # [code] as written
    descriptions: list[str]  # [code]
    child: Ints  # [link] code, in the cohort's own hierarchy
    parent: Ints  # [link] code
    event_count: int
    row: Ints  # [fact]
    code: Ints  # [fact]
    time: Times  # [fact] for an attribute, the date that it holds
    value: Floats  # [fact] NaN unless it is a number

    def codes_of(self, source: str) -> range:
        place = place_of(self.sources, source)
        return range(0) if place < 0 else range(self.source_start[place], self.source_start[place + 1])

    def source_of(self, code: int) -> str:
        return self.sources[int(np.searchsorted(self.source_start, code, side="right")) - 1]

    def written(self, code: int) -> str:
        """The anchor that names this code."""
        return write_code(self.source_of(code), self.codes[code])


def key_of(name: str) -> str:
    """The form in which sources and codes are compared."""
    return fold(tidy(name))


def build_facts(arrangement: Arrangement) -> Facts:
    events, hierarchy = arrangement.records.events, arrangement.records.hierarchy
    attributes = _attribute_values(arrangement)
    facts = pd.concat([events.assign(row=arrangement.event_row), attributes], ignore_index=True)
    named = ["source", "code", "description"]
    links = [hierarchy.assign(description="")[named], hierarchy.assign(code=hierarchy.parent)[named]]
    written = pd.concat([facts[named], *links], ignore_index=True).astype("str").fillna("")

    spellings = written.groupby(named, sort=True)
    distinct = spellings.size().reset_index(name="uses")
    distinct["source"], distinct["key"] = distinct.source.map(key_of), distinct.code.map(key_of)
    distinct["id"] = distinct.groupby(["source", "key"], sort=True).ngroup()
    code = distinct["id"].to_numpy(np.int32)[spellings.ngroup().to_numpy()]
    # Each code is shown in its most used spelling that has a description.
    shown = distinct.assign(bare=distinct.description == "")
    shown = shown.sort_values(["id", "bare", "uses"], ascending=[True, True, False]).drop_duplicates("id")
    sources = sorted(set(shown.source))
    bare_icd = shown.bare & shown.source.isin(list(filter(systems_of, sources)))
    shown.loc[bare_icd, "description"] = list(map(describe, shown.source[bare_icd], shown.key[bare_icd]))
    child, parent = np.split(code[len(facts) :], 2)
    child, parent = np.hstack([np.stack([child, parent]), _icd_links(shown.source.tolist(), shown.key.tolist(), child)])
    return Facts(
        sources=sources,
        attributes=sorted({key_of(name) for name in attributes.source.unique()}),
        source_start=np.append(np.flatnonzero(~shown.source.duplicated()), len(shown)),
        keys=shown.key.tolist(),
        codes=shown.code.tolist(),
        descriptions=shown.description.tolist(),
        child=child,
        parent=parent,
        event_count=len(events),
        row=facts.row.to_numpy(np.int32),
        code=code[: len(facts)],
        time=facts.time.to_numpy("datetime64[s]"),
        value=_numbers(facts.value.astype("str")),
    )


def _icd_links(sources: list[str], keys: list[str], grouped: Ints) -> Ints:
    """[child and parent, link] so that a site's group that holds 428 also holds 428.0 and 4280."""
    heads = {(sources[code], above[-1]): code for code in grouped if (above := lineage(sources[code], keys[code])[1])}
    links = [
        (code, heads[source, above])
        for code, (source, key) in enumerate(zip(sources, keys, strict=True) if heads else ())
        for above in lineage(source, key)[1]
        if heads.get((source, above), code) != code
    ]
    return np.array(links, np.int32).reshape(-1, 2).T


def _attribute_values(arrangement: Arrangement) -> pd.DataFrame:
    """A row per value. A stay also has its person's values, and a person those of all their stays."""
    patients = arrangement.records.patients
    rows = arrangement.rows.assign(row=np.arange(len(arrangement.rows)))
    pairs = rows.merge(patients[list(IDS)].assign(place=np.arange(len(patients))), on="patient_id")
    if arrangement.unit == "stay":
        pairs = pairs[(pairs.visit_id_y == "") | (pairs.visit_id_x == pairs.visit_id_y)]
    parts = [pd.DataFrame({"row": np.zeros(0, int), "source": pd.Series(dtype="str"), "code": pd.Series(dtype="str")})]
    for name in arrangement.records.attributes:
        part = pd.DataFrame(
            {"row": pairs.row.to_numpy(), "source": name, "code": patients[name].array.take(pairs.place)}
        )
        parts.append(part[part.code != ""].drop_duplicates())
    values = pd.concat(parts, ignore_index=True)
    dates = pd.to_datetime(values.code[values.code.str.fullmatch(_DATE)], format="ISO8601", errors="coerce")
    return values.assign(value=values.code, time=dates.astype("datetime64[s]"))


def _numbers(values: pd.Series) -> Floats:
    """A censored value lies just past its limit, so an age of >89 satisfies age>89."""
    places, distinct = pd.factorize(values)
    parts = pd.Series(distinct, dtype="str").str.extract(_NUMBER)
    number = parts.number.astype(float).to_numpy()
    towards = np.select([parts.equal == "=", parts.sign == ">", parts.sign == "<"], [number, np.inf, -np.inf], number)
    return np.asarray(np.nextafter(number, towards)[places])
