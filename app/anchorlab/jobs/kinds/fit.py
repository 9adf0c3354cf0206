from anchorlab.services.fit_requests import FIT
from anchorlab.services.fitting import refit
from anchorlab.services.jobs import Work

KIND = FIT
WORK: Work = refit
