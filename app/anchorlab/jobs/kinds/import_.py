from anchorlab.services.import_jobs import run_import
from anchorlab.services.jobs import Work
from anchorlab.services.leftovers import IMPORT

KIND = IMPORT
WORK: Work = run_import
