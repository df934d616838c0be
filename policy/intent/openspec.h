/* OpenSpec's files, in which each heading "Requirement: Name" makes a promise. */
#pragma once

#include "base/buf.h"
#include "policy/intent/found_promises.h"

typedef struct {
    Founds found;
    /* By line number: whether it is in a scenario, or in a requirement that is being removed. What
     * looks like an ID there is no promise. */
    bool *is_detail;
} OpenSpec;

OpenSpec openspec_read(Pool *pool, const Buf *text);
