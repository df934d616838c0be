/* The file that --out names. It appears whole or not at all, and never inside the control side.
 *
 * Open it, write to its sink, then call output_file_finish. The last two functions do all three. */
#pragma once

#include "cli/shared/session.h"

typedef struct {
    const char *path;
    int fd;
    Draft *draft; /* NULL for a pipe, or a device such as /dev/null, which must not be replaced */
} OutputFile;

MUST_CHECK bool output_file_open(const Session *session, OutputFile **destination, Error *error);
/* For what no builder may read. With `is_secret`, no other user may either. */
MUST_CHECK bool output_file_open_private(const Session *session, bool is_secret,
                                         OutputFile **destination, Error *error);
bool output_file_is_stdout(const OutputFile *destination);
Sink output_file_sink(OutputFile *destination);
MUST_CHECK bool output_file_finish(const OutputFile *destination, Error *error);

/* If there is an --out, moves what the call has printed into that file. A view that is not for
 * the builder is refused a place in the workspace. */
MUST_CHECK bool output_file_redirect(const Session *session, Error *error);
/* For a text that anyone may read and that programs take as it is: it goes to --out, or is printed.
 * With --json, `value` is printed in its place. Frees the value. */
MUST_CHECK bool output_file_publish(const Session *session, const char *text, json_t *value,
                                    Error *error);
