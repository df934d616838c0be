#include "gatekeeper/decision.h"

const char *const VERDICT_NAMES[] = {"denied", "overridden", "granted", NULL};
