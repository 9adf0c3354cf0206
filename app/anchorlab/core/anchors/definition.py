"""A phenotype's definition: everything, apart from labels, that decides its ranking."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self, TypeAlias

from anchorlab.core.errors import NotFoundError, UserError
from anchorlab.core.index.query import Pattern, Words, is_newer_syntax, parse, tidy
from anchorlab.core.text.assertion.status import Assertion
from anchorlab.core.text.tokenizer import fold

Answer: TypeAlias = Literal["yes", "no", "unsure"]
CountBy: TypeAlias = Literal["mention", "note", "day"]
StatusName: TypeAlias = Literal["negated", "historical", "someone_else", "hypothetical", "uncertain"]
CountedStatus: TypeAlias = Literal["resolved"]  # counts unless an anchor says otherwise
Method: TypeAlias = str  # a name in core.models.methods
Period: TypeAlias = Literal["ever", "this_stay"]

MAX_THRESHOLD = 1000
ALWAYS_KNOWN = ("age", "sex")  # the attributes that nobody need say are known by an as-of moment


@dataclass(frozen=True)
class Window:
    """The hours around each patient's time zero. Either end can be open."""

    zero: str = ""  # a date attribute, or an anchor whose first match it is; "" is the first dated record
    start_hours: float | None = None
    end_hours: float | None = None
    keep_undated: bool = False
    keep_without_zero: bool = False

    def __post_init__(self) -> None:
        if self.start_hours is not None and self.end_hours is not None and self.start_hours > self.end_hours:
            raise UserError("The time window ends before it starts. Swap its two ends.")


@dataclass(frozen=True)
class Scope:
    """A part of each record. No note types, or no sections, means all of them."""

    note_types: tuple[str, ...] = ()
    sections: tuple[str, ...] = ()
    window: Window | None = None


@dataclass(frozen=True)
class Certainty:
    """How many observations make an anchor trustworthy."""

    threshold: int = 1
    count_by: CountBy = "mention"
    by_cluster: tuple[tuple[int, int], ...] = ()  # (cluster, its own threshold)
    lowered_to: int | None = None  # the threshold for a patient whose other anchors ...
    when_others: int = 2  # ... are observed this often in all

    def __post_init__(self) -> None:
        lowered = () if self.lowered_to is None else (self.lowered_to,)
        numbers = (self.threshold, self.when_others, *lowered, *(threshold for _, threshold in self.by_cluster))
        if not all(1 <= number <= MAX_THRESHOLD for number in numbers):
            raise UserError(f"A threshold must be a whole number from 1 to {MAX_THRESHOLD}.")


@dataclass(frozen=True)
class Anchor:
    """An observation that implies the phenotype or, as a veto, keeps a patient from being anchored."""

    text: str
    veto: bool = False
    scope: Scope = Scope()
    certainty: Certainty = Certainty()
    also_counts: tuple[StatusName, ...] = ()
    evaluate_only: bool = False  # anchors nobody, and is hidden from the model, so that it can test it
    ignores: tuple[CountedStatus, ...] = ()

    def __post_init__(self) -> None:
        parse(self.text)

    @classmethod
    def typed(cls, text: str) -> Self:
        """The anchor as typed in the anchor box, where a leading ! makes a veto."""
        text = tidy(text)
        return cls(text.removeprefix("!").strip(), veto=text.startswith("!"))

    @cached_property
    def patterns(self) -> tuple[Pattern, ...]:
        """What its text means."""
        return parse(self.text)

    @cached_property
    def identity(self) -> tuple[tuple[Pattern, ...], int | str]:
        """What no two anchors of a definition share.

        "c diff" and "C. diff" have the same patterns, as do lab:flu=pos and lab:flu=positive, but a definition that was
        stored when they did not can hold both.
        """
        if any(map(is_newer_syntax, self.patterns)):
            return self.patterns, fold(self.text)
        return self.patterns, self.text.rstrip(".").count(".")

    @property
    def is_positive(self) -> bool:
        """Whether its patients are positives for the model."""
        return not (self.veto or self.evaluate_only)

    def __str__(self) -> str:
        return f"!{self.text}" if self.veto else self.text


@dataclass(frozen=True)
class Sources:
    """What the model may learn from."""

    scope: Scope = Scope()
    left_out: tuple[str, ...] = ()  # event sources and attributes
    cut_points: tuple[tuple[str, tuple[float, ...]], ...] = ()  # ("age", (65,)), ("lab:lactate", (2, 4))
    training_only: tuple[str, ...] = ()  # event sources and attributes that may anchor, but never feed a score
    as_of: Window | None = None  # a score sees nothing after its end, while later anchors still teach
    known_early: tuple[str, ...] = ()  # attributes that are known by then; having no time, the others may be later

    def __post_init__(self) -> None:
        if self.as_of and (self.as_of.end_hours is None or self.as_of.start_hours is not None):
            raise UserError("The moment to score at has an end and no start. Say how many hours after time zero it is.")

    @property
    def withholds(self) -> bool:
        """Whether a score sees less of the record than the anchors that teach it."""
        return bool(self.training_only or self.as_of)


def sources_of_zero(zero: str) -> set[str]:
    """The attribute or the sources of codes that a time zero may be read from, folded."""
    sources = {fold(tidy(zero))}
    with suppress(UserError):  # an attribute's name need not read as an anchor
        sources |= {pattern.source for pattern in parse(zero) if not isinstance(pattern, Words)}
    return sources


@dataclass(frozen=True)
class TermAnswer:
    """The user's answer to "does this term mean the same?". The term is written as an anchor is typed."""

    term: str
    answer: Answer

    def __post_init__(self) -> None:
        parse(self.term)

    @cached_property
    def patterns(self) -> tuple[Pattern, ...]:
        """What the term means. Two terms with the same patterns are the same term."""
        return parse(self.term)


@dataclass(frozen=True)
class Definition:
    """A phenotype's anchors, its settings and the user's answers about terms."""

    anchors: tuple[Anchor, ...] = ()
    period: Period = "ever"
    window: Window | None = None  # bounds every anchor and every feature
    learn_from: Sources = Sources()
    hidden: tuple[str, ...] = ()  # companions that merely restate an anchor
    method: Method = "default"
    resample_anchored: bool = False
    clustering: str | None = None  # the clustering that per-cluster thresholds refer to
    term_answers: tuple[TermAnswer, ...] = ()  # kept sorted, since their order decides nothing

    def __post_init__(self) -> None:
        answers = tuple(sorted(self.term_answers, key=lambda given: fold(given.term)))
        object.__setattr__(self, "term_answers", answers)
        answered = set()
        for given in answers:
            if given.patterns in answered:
                raise UserError(f"“{given.term}” is answered twice. Keep one answer.")
            answered.add(given.patterns)
        seen = set()
        for anchor in self.anchors:
            if anchor.identity in seen:
                raise _already_there(anchor)
            seen.add(anchor.identity)
        for companion in self.hidden:
            parse(companion)
        withheld = {fold(tidy(source)) for source in self.learn_from.training_only}
        for zero in (window.zero for window in self.windows if withheld and window.zero):
            if withheld & sources_of_zero(zero):
                raise UserError(f"“{zero}” is for training only, so it cannot be time zero. Choose another.")

    @property
    def windows(self) -> list[Window]:
        """The time windows that bound what the model sees."""
        return [window for window in (self.window, self.learn_from.scope.window, self.learn_from.as_of) if window]

    @property
    def time_zeros(self) -> set[str]:
        """The time zeros of all its windows, other than the first record."""
        windows = [*self.windows, *(anchor.scope.window for anchor in self.anchors)]
        return {window.zero for window in windows if window and window.zero}

    @classmethod
    def typed(cls, texts: Iterable[str]) -> Self:
        """The default settings with these anchors. One that is given twice counts once."""
        return cls(tuple({(anchor.patterns, anchor.veto): anchor for anchor in map(Anchor.typed, texts)}.values()))

    def ignored_statuses(self, anchor: Anchor | None = None) -> Assertion:
        """The assertion statuses that keep a mention from counting, for an anchor or for a feature."""
        ignored = Assertion.NEGATED | Assertion.SOMEONE_ELSE | Assertion.HYPOTHETICAL
        if self.period == "this_stay":
            ignored |= Assertion.HISTORICAL
        if anchor:
            ignored |= Assertion.UNCERTAIN  # a doubt is evidence, so features keep it, but it proves nothing
            for counted in anchor.also_counts:
                ignored &= ~Assertion[counted.upper()]
            for left_out in anchor.ignores:
                ignored |= Assertion[left_out.upper()]
        return ignored

    def position_of(self, text: str) -> int:
        """The position among the anchors of the one that is typed this way."""
        typed = Anchor.typed(text)
        if positions := [position for position, anchor in enumerate(self.anchors) if anchor.patterns == typed.patterns]:
            return min(positions, key=lambda position: self.anchors[position].identity != typed.identity)
        raise NotFoundError(f"“{text}” is not an anchor of this phenotype. Reload the page to see the current ones.")

    def with_anchor(self, anchor: Anchor) -> Self:
        """A copy with one more anchor."""
        if any(other.patterns == anchor.patterns for other in self.anchors):
            raise _already_there(anchor)
        return replace(self, anchors=(*self.anchors, anchor))

    def without_anchor(self, text: str) -> Self:
        """A copy without the anchor that is typed this way."""
        position = self.position_of(text)
        return replace(self, anchors=self.anchors[:position] + self.anchors[position + 1 :])

    def with_changed_anchor(self, text: str, /, **changes: Any) -> Self:
        """A copy in which the anchor that is typed this way has these fields changed."""
        position = self.position_of(text)
        changed = replace(self.anchors[position], **changes)
        return replace(self, anchors=(*self.anchors[:position], changed, *self.anchors[position + 1 :]))

    def with_term_answer(self, term: str, answer: Answer | None) -> Self:
        """A copy with this answer about the term in place of any earlier one. None takes the answer back."""
        patterns = parse(term)
        others = tuple(given for given in self.term_answers if given.patterns != patterns)
        return replace(self, term_answers=others if answer is None else (*others, TermAnswer(tidy(term), answer)))


def _already_there(anchor: Anchor) -> UserError:
    return UserError(f"“{anchor.text}” is already in this phenotype. Change or remove the one that is there.")
