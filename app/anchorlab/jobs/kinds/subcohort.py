from anchorlab.services.jobs import Work
from anchorlab.services.subcohorts import SUBCOHORT, run_request

KIND = SUBCOHORT
WORK: Work = run_request
