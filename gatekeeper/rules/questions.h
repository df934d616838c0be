/* The questions that builders have asked. They decide nothing, and are shown in reports. */
#pragma once

#include "ledger/entry_data.h"

typedef struct {
    Stamp stamp;
    const char *change;
    const char *text;
    const char *promise; /* or NULL */
} Question;
