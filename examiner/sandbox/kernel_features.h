/* Tries each kernel feature that cells need, by itself and in a process that then ends, so that
 * `warrant doctor` can tell which one the host lacks. */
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
