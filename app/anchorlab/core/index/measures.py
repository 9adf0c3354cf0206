"""Compare numbers with a range, whatever units they are in. A *measure* is one test, or one attribute."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from typing_extensions import TypedDict

from anchorlab.core.arrays import Bools, Floats
from anchorlab.core.index.query import Range
from anchorlab.core.index.units import BODY_TEMPERATURES, TEMPERATURE, Unit, convert, is_same_scale, read_unit

_USUAL_SHARE = 0.95  # of the results that state a unit; then those that state none are taken to be in it too
_HOTTEST_CELSIUS = 50  # a body temperature above this is in Fahrenheit
_TAKES_IN_MOST = 3  # a limit that takes in a unit's median counts as this many times further from it
_BODY_TEMPERATURE = re.compile(r"\btemp(?:[eé]ratu+r[ae]?)?\b|\b8310-5\b", re.IGNORECASE)
_MONOVALENT = re.compile(
    r"^(?!.*(?:calci|magnes)).*\b(?:(?:na|k|cl|t?co2|hco3)\b|sodi|potass|natrium|kalium|chlorid|bicarb|carbon diox"
    r"|lactat|lithium|anion gap|base (?:excess|deficit))",
    re.IGNORECASE,
)

# For a count of cells, laboratories write G/L for giga and T/L for tera. For anything else, G/L is grams.
_CELL_COUNT_UNITS = {"g/l": "10^9/L", "t/l": "10^12/L"}
_CELL_COUNT = re.compile(
    r"\b(?:plt|wbc|rbc|anc|pnn)\b|platelet|plaquet|thrombo[cz]y|leu[ck]o|neutrop|lympho[cz]y|mono[cz]y|[eé]osinop"
    r"|basop|white (?:blood )?cell",
    re.IGNORECASE,
)


class Measure(TypedDict):
    """The units that a cohort gives a measure in. A saved model keeps this, to read new records as the cohort was."""

    medians: dict[str, float]  # by unit, commonest first; one spelling for each scale
    assumed: str  # the unit of a number that states none; "" if that cannot be told
    monovalent: bool  # mEq is mmol


class UnitUse(NamedTuple):
    """The numbers of one measure that state one unit."""

    measure: int
    unit: str
    numbers: int
    median: float


def summarise_measures(names: Mapping[int, str], uses: Sequence[UnitUse]) -> dict[int, Measure]:
    """Describe each measure that has numbers with a unit. `names` are the measures' codes and descriptions."""
    counting = {use.measure for use in uses if _is_cell_count(use.unit)}
    measures: dict[int, Measure] = {}
    counts: dict[int, Counter[str]] = {}
    for number, written, count, median in sorted(uses, key=lambda use: -use.numbers):
        monovalent = bool(_MONOVALENT.search(names[number].replace("_", " ")))
        medians = measures.setdefault(number, Measure(medians={}, assumed="", monovalent=monovalent))["medians"]
        if number in counting or _CELL_COUNT.search(names[number].replace("_", " ")):
            written = _CELL_COUNT_UNITS.get(written.lower(), written)
        scale = read_unit(written, monovalent)
        same = next((known for known in medians if is_same_scale(read_unit(known, monovalent), scale)), written)
        medians.setdefault(same, float(f"{median:.2g}"))
        counts.setdefault(number, Counter())[same] += count
    for number, by_unit in counts.items():
        commonest, count = by_unit.most_common(1)[0]
        measures[number]["assumed"] = commonest if count >= _USUAL_SHARE * by_unit.total() else ""
    return measures


def _is_cell_count(written: str) -> bool:
    return read_unit(written).kind == "count/volume"


def unit_of(written: str, measure: Measure | None) -> Unit:
    """Understand a unit as it is meant for this measure."""
    if measure and any(map(_is_cell_count, measure["medians"])):
        written = _CELL_COUNT_UNITS.get(written.lower(), written)
    return read_unit(written, bool(measure and measure["monovalent"]))


def all_convert(measures: Sequence[Measure]) -> bool:
    """Whether all the units that these measures are given in convert to one another."""
    return len({unit_of(written, measure).kind for measure in measures for written in measure["medians"]}) <= 1


def units_in_use(measures: Sequence[Measure]) -> dict[str, float]:
    """The median in each unit that any of the measures has, with one spelling for each scale."""
    medians: dict[str, float] = {}
    for measure in measures:
        for written, median in measure["medians"].items():
            scale = unit_of(written, measure)
            if not any(is_same_scale(unit_of(known, measure), scale) for known in medians):
                medians[written] = median
    return medians


def unit_meant(pattern: Range, measures: Sequence[Measure]) -> str:
    """The range's own unit or, if it names none, the one in use whose usual values lie nearest to it.

    A limit is meant to pick out the few, so glucose<30 is not read in mmol/L, in which it would take in everyone.
    """
    medians = {} if pattern.unit else units_in_use(measures)
    if not medians:
        return pattern.unit
    limit = _limit_of(pattern)
    if all(read_unit(written).kind == TEMPERATURE for written in medians) and math.isfinite(limit):
        return _temperature_unit(limit)
    is_one_sided = math.isinf(pattern.low) or math.isinf(pattern.high)

    def distance(written: str) -> float:
        apart = abs(math.log((limit + 1e-9) / (abs(medians[written]) + 1e-9)))
        takes_in_most = is_one_sided and pattern.low <= medians[written] <= pattern.high
        return apart + math.log(_TAKES_IN_MOST) if takes_in_most else apart

    return min(medians, key=distance)


def unit_implied(pattern: Range, names: Iterable[str]) -> str:
    """°C or °F for a range of body temperatures, where neither it nor the records state a unit. Otherwise ""."""
    limit = _limit_of(pattern)
    is_temperature = all(_BODY_TEMPERATURE.search(name.replace("_", " ")) for name in names)
    is_plausible = any(low <= limit <= high for low, high in BODY_TEMPERATURES.values())
    return _temperature_unit(limit) if is_temperature and is_plausible else ""


def _limit_of(pattern: Range) -> float:
    return abs(pattern.low if math.isfinite(pattern.low) else pattern.high)


def _temperature_unit(limit: float) -> str:
    return "°C" if limit <= _HOTTEST_CELSIUS else "°F"


def within(pattern: Range, meant: str, values: Floats, written: str, measure: Measure | None) -> Bools:
    """Which of one measure's numbers, all `written` in one unit or none, are in a range whose unit is `meant`."""

    def between(source: Unit) -> Bools:
        target = unit_of(meant, measure)
        if source.kind != target.kind:
            return np.zeros(len(values), bool)
        low, high = (_converted_limit(limit, target, source) for limit in (pattern.low, pattern.high))
        return (values >= low) & (values <= high)

    if not meant or (math.isinf(pattern.low) and math.isinf(pattern.high) and not pattern.unit):
        return (values >= pattern.low) & (values <= pattern.high)
    if written:
        return between(unit_of(written, measure))
    if read_unit(meant).kind == TEMPERATURE:
        return np.where(values <= _HOTTEST_CELSIUS, between(read_unit("°C")), between(read_unit("°F")))
    assumed = measure["assumed"] if measure else meant
    return between(unit_of(assumed, measure)) if assumed else np.zeros(len(values), bool)


def _converted_limit(limit: float, source: Unit, target: Unit) -> float:
    """A limit that lies just past a round number, as that of >38 does, stays just past it."""
    if source == target or math.isinf(limit):
        return limit
    rounded = float(f"{limit:.12g}") if abs(limit) > 1e-300 else 0.0
    converted = convert(rounded, source, target)
    return converted if limit == rounded else math.nextafter(converted, math.copysign(math.inf, limit - rounded))
