/* What steps of setup and checks have in common: their secrets, and the record of what they
 * printed. */
#pragma once

#include "examiner/prepare/staging_folder.h"

/* Gives each named variable of the host as NAME=value. One that is not set is an error. */
MUST_CHECK bool job_io_fetch_secrets(Pool *pool, const Strings *names, Strings *secrets,
                                     Error *error);

typedef struct {
    Outcome outcome;
    Buf output; /* with no secret in it, and with a last word from us if it was stopped */
    Buf report;
    Buf log; /* of the listeners */
} JobEnd;

/* For a job that has ended. `secrets` are its own and all the steps', since a step can leave one in
 * the workspace. No other check's are among them: a blot would confirm a guess. */
MUST_CHECK bool job_io_collect(Pool *pool, const JobHandle *job_handle, const Strings *command,
                               const Strings *secrets, JobEnd *end, Error *error);
/* `is_cut` says that the text may end in the middle of a secret. */
void job_io_blot_out(Buf *output, bool is_cut, const Strings *secrets);
/* Our own words go with the output, and into nothing that is signed, since they may name the
 * command. */
void job_io_add_word(Buf *output, const char *text);
