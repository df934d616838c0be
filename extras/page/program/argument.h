/* A gate's verdict and the argument for it, in the page's words. */
#pragma once

#include "report/extra_views.h"

/* How good a piece of news is. Promises are listed in this order. */
typedef enum { TONE_BAD, TONE_UNSURE, TONE_GOOD, TONE_QUIET } Tone;

/* What a gate would say now, or a warrant that it has recorded. */
typedef struct {
    const char *action;
    const char *state;
    Tone tone;
    const char *aside;
    Strings reasons;
    Topics topics;
} Argument;

typedef VEC(Argument) Arguments;
