/* Why a suite that may pass outside fails in a cell, as far as its output tells. */
#pragma once

#include "examiner/adopt/tryout.h"

bool diagnosis_misses_dependency(const Tryout *tryout);
/* The last line of the output that reports a missing dependency, or NULL. */
const char *diagnosis_missed_dependency(Pool *pool, const Tryout *tryout);
bool diagnosis_misses_program(const Tryout *tryout, const char *program);
bool diagnosis_misses_network(const Tryout *tryout);
/* Each piece of advice names a cause, and the line of configuration that fixes it. */
Strings diagnosis_advise(const Survey *survey, const Tryout *tryout);
