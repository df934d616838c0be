/* What setup steps and checks have in common: fetching their secrets, and collecting their output
 * with the secrets removed. */
#pragma once

#include "examiner/prepare/staging_folder.h"

/* Gives each named variable of the host as NAME=value. One that is not set is an error. */
MUST_CHECK bool job_io_fetch_secrets(Pool *pool, const Strings *names, Strings *secrets,
                                     Error *error);

typedef struct {
    Outcome outcome;
    Buf output; /* with secrets removed, and with our own notes appended */
    Buf report;
    Buf log; /* of the listeners */
} JobEnd;

/* Collects a job that has ended. `secrets` must be the job's own and those of all setup steps,
 * since a step can leave a secret in the workspace. They must not include another check's: the
 * builder's code could print guesses, and see which one is blotted out. */
MUST_CHECK bool job_io_collect(Pool *pool, const JobHandle *job_handle, const Strings *command,
                               const Strings *secrets, JobEnd *end, Error *error);
/* Replaces each secret's value with "***". `is_cut` means that the output was truncated, and so may
 * end in the middle of a secret. */
void job_io_blot_out(Buf *output, bool is_cut, const Strings *secrets);
/* Appends the line "warrant: TEXT". Such notes go only into the output, never into what is signed,
 * since they may name the command. */
void job_io_add_note(Buf *output, const char *text);
