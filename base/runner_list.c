#include "base/runner_list.h"

#include <stddef.h>

#define AS_NAME(id, name, bridge, rank) name,
const char *const RUNNER_NAMES[] = {"none", RUNNER_LIST(AS_NAME) NULL};

#define AS_BRIDGE(id, name, bridge, rank) bridge,
static const BridgeLanguage BRIDGES[] = {BRIDGE_NONE, RUNNER_LIST(AS_BRIDGE)};

BridgeLanguage runner_bridge_language(TestRunner runner) {
    return BRIDGES[runner];
}
