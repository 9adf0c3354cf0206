"""A definition as JSON: in a definition file, in a model file and in the database.

These keys, types and defaults are a released format. They are written out here, apart from the dataclasses of
`definition.py`, so that the code can be renamed without changing what users have stored. A class's name is its name in
the published JSON Schema.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from anchorlab.core.anchors import definition as core
from anchorlab.core.errors import UserError
from anchorlab.core.index.query import is_newer_syntax, parse

# JSON leaves out what is default, so a version fixes the defaults: to change one, add a version, and fill in the old
# default when reading an older one.
LATEST_VERSION = 2


@contextmanager
def _reported_in_place() -> Iterator[None]:
    """Hand a refusal by the core to pydantic, which adds where in the JSON it arose."""
    try:
        yield
    except UserError as error:
        raise PydanticCustomError("refused", "{reason}", {"reason": str(error)}) from error


def _parses(text: str) -> str:
    with _reported_in_place():
        parse(text)
    return text


_AnchorText = Annotated[str, AfterValidator(_parses)]
_Threshold = Annotated[int, Field(ge=1, le=core.MAX_THRESHOLD)]


class _Part(BaseModel):
    """A part of a definition, which is valid if the core accepts it."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    def to_core(self) -> Any:
        """The core's value for this JSON."""
        raise NotImplementedError

    @model_validator(mode="after")
    def _is_accepted(self) -> Self:
        with _reported_in_place():
            self.to_core()
        return self


class Window(_Part):
    """The hours around each patient's time zero. Either end can be open."""

    zero: str = ""
    start_hours: float | None = None
    end_hours: float | None = None
    keep_undated: bool = False
    keep_without_zero: bool = False

    @classmethod
    def from_core(cls, window: core.Window) -> Self:
        """The JSON form of the core's value."""
        return cls(
            zero=window.zero,
            start_hours=window.start_hours,
            end_hours=window.end_hours,
            keep_undated=window.keep_undated,
            keep_without_zero=window.keep_without_zero,
        )

    def to_core(self) -> core.Window:
        """The core's value for this JSON."""
        return core.Window(self.zero, self.start_hours, self.end_hours, self.keep_undated, self.keep_without_zero)


class Scope(_Part):
    """A part of each record. No note types, or no sections, means all of them."""

    note_types: tuple[str, ...] = ()
    sections: tuple[str, ...] = ()
    window: Window | None = None

    @classmethod
    def from_core(cls, scope: core.Scope) -> Self:
        """The JSON form of the core's value."""
        window = Window.from_core(scope.window) if scope.window else None
        return cls(note_types=scope.note_types, sections=scope.sections, window=window)

    def to_core(self) -> core.Scope:
        """The core's value for this JSON."""
        return core.Scope(self.note_types, self.sections, self.window.to_core() if self.window else None)


class Certainty(_Part):
    """How many observations make an anchor trustworthy."""

    threshold: _Threshold = 1
    count_by: Literal["mention", "note", "day"] = "mention"
    by_cluster: tuple[tuple[int, _Threshold], ...] = ()
    lowered_to: _Threshold | None = None
    when_others: _Threshold = 2

    @classmethod
    def from_core(cls, certainty: core.Certainty) -> Self:
        """The JSON form of the core's value."""
        return cls(
            threshold=certainty.threshold,
            count_by=certainty.count_by,
            by_cluster=certainty.by_cluster,
            lowered_to=certainty.lowered_to,
            when_others=certainty.when_others,
        )

    def to_core(self) -> core.Certainty:
        """The core's value for this JSON."""
        return core.Certainty(self.threshold, self.count_by, self.by_cluster, self.lowered_to, self.when_others)


class Anchor(_Part):
    """An observation that implies the phenotype or, as a veto, keeps a patient from being anchored."""

    text: _AnchorText
    veto: bool = False
    scope: Scope = Scope()
    certainty: Certainty = Certainty()
    also_counts: tuple[Literal["negated", "historical", "someone_else", "hypothetical", "uncertain"], ...] = ()
    evaluate_only: bool = False
    ignores: tuple[Literal["resolved"], ...] = Field(default=(), description="Since version 2.")

    @classmethod
    def from_core(cls, anchor: core.Anchor) -> Self:
        """The JSON form of the core's value."""
        return cls(
            text=anchor.text,
            veto=anchor.veto,
            scope=Scope.from_core(anchor.scope),
            certainty=Certainty.from_core(anchor.certainty),
            also_counts=anchor.also_counts,
            evaluate_only=anchor.evaluate_only,
            ignores=anchor.ignores,
        )

    def to_core(self) -> core.Anchor:
        """The core's value for this JSON."""
        return core.Anchor(
            text=self.text,
            veto=self.veto,
            scope=self.scope.to_core(),
            certainty=self.certainty.to_core(),
            also_counts=self.also_counts,
            evaluate_only=self.evaluate_only,
            ignores=self.ignores,
        )


class Sources(_Part):
    """What the model may learn from."""

    scope: Scope = Scope()
    left_out: tuple[str, ...] = ()
    cut_points: tuple[tuple[str, tuple[float, ...]], ...] = ()
    training_only: tuple[str, ...] = ()
    as_of: Window | None = None
    known_early: tuple[str, ...] = Field(default=(), description="Since version 2.")

    @classmethod
    def from_core(cls, sources: core.Sources) -> Self:
        """The JSON form of the core's value."""
        return cls(
            scope=Scope.from_core(sources.scope),
            left_out=sources.left_out,
            cut_points=sources.cut_points,
            training_only=sources.training_only,
            as_of=Window.from_core(sources.as_of) if sources.as_of else None,
            known_early=sources.known_early,
        )

    def to_core(self) -> core.Sources:
        """The core's value for this JSON."""
        return core.Sources(
            scope=self.scope.to_core(),
            left_out=self.left_out,
            cut_points=self.cut_points,
            training_only=self.training_only,
            as_of=self.as_of.to_core() if self.as_of else None,
            known_early=self.known_early,
        )


class TermAnswer(_Part):
    """Whether a term, written as an anchor is, means the same as the anchors. Since version 2."""

    term: _AnchorText
    answer: Literal["yes", "no", "unsure"]

    def to_core(self) -> core.TermAnswer:
        """The core's value for this JSON."""
        return core.TermAnswer(self.term, self.answer)


class Definition(_Part):
    """Everything, apart from labels, that decides a phenotype's ranking."""

    anchors: tuple[Anchor, ...] = ()
    period: Literal["ever", "this_stay"] = "ever"
    window: Window | None = None
    learn_from: Sources = Sources()
    hidden: tuple[_AnchorText, ...] = ()
    method: str = Field(default="default", examples=["default", "published", "ridge"])
    resample_anchored: bool = False
    clustering: str | None = None
    term_answers: tuple[TermAnswer, ...] = ()

    @classmethod
    def from_core(cls, definition: core.Definition) -> Self:
        """The JSON form of the core's value."""
        return cls(
            anchors=tuple(map(Anchor.from_core, definition.anchors)),
            period=definition.period,
            window=Window.from_core(definition.window) if definition.window else None,
            learn_from=Sources.from_core(definition.learn_from),
            hidden=definition.hidden,
            method=definition.method,
            resample_anchored=definition.resample_anchored,
            clustering=definition.clustering,
            term_answers=tuple(TermAnswer(term=given.term, answer=given.answer) for given in definition.term_answers),
        )

    def to_core(self) -> core.Definition:
        """The core's value for this JSON."""
        return core.Definition(
            anchors=tuple(anchor.to_core() for anchor in self.anchors),
            period=self.period,
            window=self.window.to_core() if self.window else None,
            learn_from=self.learn_from.to_core(),
            hidden=self.hidden,
            method=self.method,
            resample_anchored=self.resample_anchored,
            clustering=self.clustering,
            term_answers=tuple(given.to_core() for given in self.term_answers),
        )


def version_needed(definition: core.Definition) -> Literal[1, 2]:
    """The oldest version of the format that can hold the definition, so that older releases can read most files."""
    texts = [*(anchor.text for anchor in definition.anchors), *definition.hidden, *definition.time_zeros]
    is_new = (
        definition.term_answers
        or definition.learn_from.known_early
        or any(anchor.ignores or "uncertain" in anchor.also_counts for anchor in definition.anchors)
    )
    return 2 if is_new or any(map(_has_newer_syntax, texts)) else 1


def _has_newer_syntax(text: str) -> bool:
    try:
        return any(map(is_newer_syntax, parse(text)))
    except UserError:  # a time zero can be an attribute whose name does not read as an anchor
        return False


def definition_to_json(definition: core.Definition) -> dict[str, Any]:
    """The definition as plain JSON values, without what is default."""
    return Definition.from_core(definition).model_dump(mode="json", exclude_defaults=True)


def definition_from_json(data: Any) -> core.Definition:
    """Read what `definition_to_json` wrote, in this release or an earlier one."""
    return Definition.model_validate(data).to_core()
