from anchorlab.services.jobs import Work
from anchorlab.services.maps import MAP, build_map

KIND = MAP
WORK: Work = build_map
