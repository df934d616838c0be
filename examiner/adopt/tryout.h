/* The result of running an adopted suite with one recipe. trial_run.h makes these, and diagnosis.h
 * explains them. */
#pragma once

#include "examiner/adopt/setup_recipe.h"
#include "examiner/run/run.h"

typedef struct {
    Recipe recipe;
    const char *refusal;     /* why nothing could run; or NULL */
    const char *setup_words; /* the output of the step that failed; or NULL */
    size_t failed_step;      /* that step's index in the recipe */
    CheckRun suite;          /* valid if `refusal` and `setup_words` are both NULL */
    Strings left_out;        /* the workspace's paths that the snapshot leaves out */
    Strings unchosen;        /* toolchains that the suite started; see unchosen_toolchains.h */
} Tryout;
