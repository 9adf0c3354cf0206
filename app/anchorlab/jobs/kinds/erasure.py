from anchorlab.services.erasing import ERASURE, erase_pending
from anchorlab.services.jobs import Work

KIND = ERASURE
WORK: Work = erase_pending
