/* Each kernel feature that cells need, tried by itself in a process that then ends. */
#pragma once

#include "base/error.h"

typedef enum {
    TRIAL_USER_NAMESPACES,
    TRIAL_NAMESPACES,
    TRIAL_MOUNTS,
    TRIAL_PROC,
    TRIAL_LOOPBACK,
    TRIAL_FILTER,
    TRIAL_COUNT,
} Trial;

extern const char *const TRIAL_NAMES[TRIAL_COUNT];

MUST_CHECK bool trial_run(Trial trial, Error *error);
