from anchorlab.services.indexes import REINDEX, reindex
from anchorlab.services.jobs import Work

KIND = REINDEX
WORK: Work = reindex
