"""How a list was made and tested, as a paragraph for the methods section of a paper."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from importlib.metadata import version

from anchorlab.core.anchors.definition import Anchor, Definition
from anchorlab.core.anchors.describe import conditions_of, describe_settings
from anchorlab.core.index.query import Words
from anchorlab.core.models.methods import method_named
from anchorlab.core.prose import counted, in_series, interval, interval_format
from anchorlab.core.results.list_summary import Flow
from anchorlab.core.validation.metrics import Estimate
from anchorlab.core.validation.reportable import WITHHELD
from anchorlab.services.phenotypes.fits import Fit
from anchorlab.services.validation.report import ValidationReport

_REFERENCE = (
    "Halpern Y, Choi Y, Horng S, Sontag D. Using anchors to estimate clinical state without labeled data. "
    "AMIA Annual Symposium Proceedings, 2014."
)
_MOST_ANCHORS = 20  # in one sentence; the definition file has them all
_MEASURES = {"ppv": "positive predictive value", "sensitivity": "sensitivity", "specificity": "specificity"}


def methods_paragraph(name: str, unit: str, fit: Fit, cutoff_basis: str, flow: Flow, validation: str) -> str:
    """The paragraph, which ends with the sentences on the `validation`. It holds no count that `flow` withholds."""
    units, definition = f"{unit}s", fit.definition
    among = f" among {counted(flow.patients, unit)}" if flow.patients else ""
    sentences = [
        f"We identified {units} with {name}{among} from their electronic records by anchor-and-learn phenotyping [1], "
        f"using Anchorlab {version('anchorlab')}.",
        *_anchors(definition, unit),
        *_ranking(fit, units),
    ]
    if flow.selected is None:
        sentences.append(f"The highest-ranked {units} were selected, at a cut-off {cutoff_basis}.")
    else:
        sentences.append(f"The {flow.selected:,} highest-ranked {units} were selected, at a cut-off {cutoff_basis}.")
        if flow.by_anchor is not None:
            anchored = "all" if flow.by_anchor == flow.selected else f"{flow.by_anchor:,}"
            sentences.append(f"Of these, {anchored} met an anchor.")
    return " ".join([*sentences, validation]) + f"\n\n[1] {_REFERENCE}"


def validation_sentences(report: ValidationReport | None, is_current: bool) -> str:
    """How the list was tested and what that showed. It holds no number that the report withholds."""
    if report is None:
        return "The selection was not validated against a chart review."
    shown, units = report.shown, f"{report.unit}s"
    size = f" of {shown.drawn:,} {units}" if shown.drawn else ""
    tested = (
        "the selection" if is_current else f"an earlier selection ({report.cutoff}, from revision {report.revision})"
    )
    sentences = [
        f"To validate {tested}, a random sample{size}, stratified by the cut-off, anchor status and rank, was given "
        "out for chart review in random order and without scores; its verdicts were not used for training."
    ]
    circumstances = {
        f"It was one of {report.other_samples + 1} samples that were drawn for validation.": report.other_samples,
        "Not all of it had been reviewed.": not report.is_finished,
        "Disagreements between reviewers were settled by adjudication.": report.has_adjudications,
        "An unsettled disagreement counted as no definite verdict.": report.has_disputes,
    }
    sentences += [sentence for sentence, applies in circumstances.items() if applies]
    if shown.undecided:
        undecided = counted(shown.undecided, "record")
        sentences.append(f"The {undecided} without a definite verdict counted as missing at random.")
    elif shown.undecided is None:
        sentences.append("Records without a definite verdict counted as missing at random.")
    if shown.kappa is not None:
        twice = f"{shown.read_twice:,} records" if shown.read_twice else "records"
        sentences.append(f"Cohen's kappa was {shown.kappa:.2f} on the {twice} that two reviewers read independently.")
    figures = [
        f"{title} was {_percentage(figure)}"
        for measure, title in _MEASURES.items()
        if (figure := shown.views["model"][measure]) not in (WITHHELD, Estimate())
    ]
    if figures:
        sentences.append(
            f"Weighted by stratum, and with intervals from a beta-binomial simulation, {in_series(figures, 'and')}."
        )
    if report.errors_seen:
        sentences.append("The investigators then inspected the sample's errors, so these figures may be optimistic.")
    elif not is_current:
        sentences.append("These figures may be optimistic for the selection that is reported here.")
    return " ".join(sentences)


def _anchors(definition: Definition, unit: str) -> list[str]:
    positives = [anchor for anchor in definition.anchors if anchor.is_positive]
    vetoes = [anchor for anchor in definition.anchors if anchor.veto]
    sentences = []
    if positives:
        unless = f", unless it also contained {_named(vetoes)}" if vetoes else ""
        sentences.append(
            f"A {unit} was taken as a case (anchored) if the record contained {_named(positives)}{unless}."
        )
    if any(isinstance(pattern, Words) for anchor in positives for pattern in anchor.patterns):
        past = "historical, " if definition.period == "this_stay" else ""
        sentences.append(
            f"Mentions that rules marked as negated, {past}uncertain, hypothetical or about someone else did not count."
        )
    plain = describe_settings(replace(Definition(), period=definition.period, method=definition.method))
    others = [each for each in describe_settings(replace(definition, term_answers=())) if each not in plain]
    return sentences + others


def _ranking(fit: Fit, units: str) -> list[str]:
    if fit.ranking.model is None:
        return ["No model was fitted."]
    knowledge = fit.ranking.knowledge or "no medical knowledge from outside the records"
    sentences = [
        f"The remaining {units} were ranked by {method_named(fit.definition.method).for_methods}.",
        f"The ranking drew on {knowledge}.",
    ]
    if answers := len(fit.definition.term_answers):
        sentences.append(f"The investigators judged, for {counted(answers, 'term')}, whether it denoted the condition.")
    if fit.labels.any():
        sentences.append(
            f"Some {units} were labelled as cases or non-cases; these labels were used in training and overrode the "
            "ranking."
        )
    return sentences


def _named(anchors: Sequence[Anchor]) -> str:
    """Anchors with the same conditions are listed together."""
    by_conditions = defaultdict(list)
    for anchor in anchors[:_MOST_ANCHORS]:
        by_conditions[", ".join(conditions_of(anchor))].append(f"“{anchor.text}”")
    groups = [
        f"{in_series(texts, 'or')} ({conditions})" if conditions else in_series(texts, "or")
        for conditions, texts in by_conditions.items()
    ]
    if len(anchors) > _MOST_ANCHORS:
        groups.append(f"any of {len(anchors) - _MOST_ANCHORS:,} more that the definition file lists")
    return ", or ".join(groups)


def _percentage(figure: Estimate) -> str:
    assert figure.low is not None and figure.high is not None
    span = interval(figure.low, figure.high, 1)
    if figure.low == figure.high:
        return f"{span} (exact)"
    if figure.estimate is None:
        return f"in the range {span} (the exact figure would disclose a small count)"
    return f"{figure.estimate:{interval_format(figure.low, figure.high, 1)}} (95% CI {span})"
