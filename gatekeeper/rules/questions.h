/* What builders have asked. It decides nothing, and is shown in reports. */
#pragma once

#include "ledger/record.h"

typedef struct {
    Stamp stamp;
    const char *change;
    const char *text;
    const char *promise; /* or NULL */
} Question;
