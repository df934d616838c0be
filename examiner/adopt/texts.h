/* The text of what init writes for an adopted suite. */
#pragma once

#include "examiner/adopt/adoption.h"

enum { ADOPTED_TIMEOUT = 1200 };

/* As a string of YAML. */
const char *texts_quote(Pool *pool, const char *text);
const char *texts_intent(const Adoption *adoption);
const char *texts_checks(const Adoption *adoption);
/* The policy's keys `sandbox` and `setup`. */
const char *texts_supply(Pool *pool, const Supply *supply);
