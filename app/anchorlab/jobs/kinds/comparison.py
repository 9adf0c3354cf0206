from anchorlab.services.comparisons import COMPARISON, measure_requested
from anchorlab.services.jobs import Work

KIND = COMPARISON
WORK: Work = measure_requested
