"""`questions` and `answer`."""

from pathlib import Path
from typing import Annotated

import typer

from anchorlab.cli.options import (
    CohortName,
    Out,
    PhenotypeName,
    audit,
    audited,
    author,
    open_phenotype,
    tell,
    write_table,
)
from anchorlab.core.errors import UserError
from anchorlab.core.prose import counted
from anchorlab.services.phenotypes.fits import knowledge_notice
from anchorlab.services.teach import questions as teach
from anchorlab.services.teach.answers import ColleagueDisagreesError, save_answers
from anchorlab.services.workbench.state import open_workbench

app = typer.Typer()


@app.command()
def questions(
    cohort: CohortName,
    phenotype: PhenotypeName,
    out: Out,
    size: Annotated[int, typer.Option(min=1, help="How many questions to write.")] = 20,
) -> None:
    """Write the questions whose answers would improve the list most."""
    workspace, its_cohort, saved = open_phenotype(cohort, phenotype)
    state = teach.up_to_date(workspace, its_cohort, saved.id)
    asked = teach.best_questions(state, author(), size)
    audit(workspace, "exported questions", its_cohort, saved.name)
    write_table(out, "Questions", teach.questions_table(asked, its_cohort))
    if lacking := knowledge_notice(workspace, its_cohort, state.fit):
        tell(lacking)
    tell(f"Wrote {counted(len(asked), 'question')} to {out}.")
    tell("Fill in yes, no or unsure, and give it to `anchorlab answer`." if asked else teach.why_no_question(state))
    if progress := teach.teaching_progress(state):
        tell(teach.progress_in_words(progress, its_cohort.unit))
        if progress.missing is not None:
            tell("That is a rough guess; `anchorlab validate` measures it.")
        if progress.settled:
            tell("More answers are unlikely to change it.")


@app.command()
def answer(
    file: Annotated[Path, typer.Argument(help="A table with kind, subject and answer.", dir_okay=False)],
    cohort: CohortName,
    phenotype: PhenotypeName,
    overrule: Annotated[
        bool, typer.Option("--overrule", help="Replace the labels of colleagues who disagree.")
    ] = False,
) -> None:
    """Read the answers to `questions`: all of them, or none."""
    from anchorlab.services.teach.answer_sheets import read_answers  # the readers of files are slow to import

    workspace, its_cohort, saved = open_phenotype(cohort, phenotype)
    state = open_workbench(workspace, its_cohort, saved)
    if not (answers := read_answers(file, state.index)):
        tell(f"Nothing changed: {file.name} holds no answer. Fill in yes, no or unsure under “answer”.")
        return
    try:
        with audited(workspace, "answered questions", its_cohort, saved.name):
            changed = save_answers(state, answers, author(), overrule)
    except ColleagueDisagreesError as error:
        raise UserError(f"{error} Leave that answer blank, or add --overrule.") from error
    if changed.terms or changed.patients:
        tell(f"Saved the answers about {counted(changed.terms, 'term')} and {counted(changed.patients, 'patient')}.")
    else:
        tell("Nothing changed: these answers are there already.")
