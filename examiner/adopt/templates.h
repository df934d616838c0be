/* The text of what init writes for an adopted suite. */
#pragma once

#include "examiner/adopt/adoption.h"

enum { ADOPTED_TIMEOUT = 1200 };

/* The text as a quoted string of YAML. */
const char *templates_quote(Pool *pool, const char *text);
const char *templates_intent(const Adoption *adoption);
const char *templates_checks(const Adoption *adoption);
/* The policy's keys `sandbox` and `setup`. */
const char *templates_recipe(Pool *pool, const Recipe *recipe);
