/* Whether one contract allows no more than another. What cannot be shown to fit counts as excess.
 */
#pragma once

#include "extras/contracts/lib/format/contract.h"

typedef struct {
    const char *key; /* dotted */
    const char *message;
} Excess;

typedef VEC(Excess) Excesses;

/* Empty if `inner` fits inside `outer`. */
Excesses compat_excesses(Pool *pool, const Contract *inner, const Contract *outer);
