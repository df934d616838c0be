/* Tries each thing that cells need of this machine, and says how to get what is missing. */
#pragma once

#include "policy/project.h"

typedef enum { HEALTH_BROKEN, HEALTH_REDUCED, HEALTH_GOOD } Health;

typedef struct {
    const char *name;
    Health health;
    const char *detail;
    const char *fix; /* NULL if there is nothing to do; it may have several lines */
} Diagnosis;

typedef VEC(Diagnosis) Diagnoses;

/* `project` needs no policy, only the paths of Warrant's own folders. */
Diagnoses doctor_examine(Pool *pool, const Project *project);
