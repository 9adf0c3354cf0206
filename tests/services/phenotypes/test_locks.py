import time
from concurrent.futures import ThreadPoolExecutor

from anchorlab.core.anchors.definition import Definition
from anchorlab.services.base.jobs import request_fit
from anchorlab.services.phenotypes.phenotypes import edit_definition
from anchorlab.store.cohorts import get_cohort
from anchorlab.store.jobs import jobs


def test_an_edit_and_an_import_that_end_together_do_not_deadlock(workspace, cohort, phenotype):
    with workspace.write() as db:
        db.execute(jobs.delete())  # so that the edit has to queue a fit of its own
    with ThreadPoolExecutor(1) as pool:
        with workspace.write() as db:  # as an import does when it publishes
            get_cohort(db, cohort.id, lock=True)
            edit = pool.submit(edit_definition, workspace, phenotype.id, lambda _: Definition.typed(["pus"]), "", "ann")
            time.sleep(0.5)  # the edit now waits
            request_fit(db, phenotype)
        assert edit.result().revision == phenotype.revision + 1
