/* This extra adds nothing to the core's tables. `report` hands over to it for its formats. */
#include "base/extra.h"

const Extra PAGE_EXTRA = {0};
