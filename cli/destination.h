/* The file that --out names. It appears whole or not at all, and never inside the control side. */
#pragma once

#include "cli/session.h"

typedef struct {
    const char *path;
    int fd;
    Draft *draft; /* NULL for a pipe, or a device such as /dev/null, which must not be replaced */
} Destination;

MUST_CHECK bool destination_open(const Session *session, Destination **destination, Error *error);
/* For what no builder may read. With `is_secret`, no other user may either. */
MUST_CHECK bool destination_open_private(const Session *session, bool is_secret,
                                         Destination **destination, Error *error);
bool destination_is_stdout(const Destination *destination);
Sink destination_sink(Destination *destination);
MUST_CHECK bool destination_finish(const Destination *destination, Error *error);

/* If there is an --out, moves what the call has printed into that file. A view that is not for
 * the builder is refused a place in the workspace. */
MUST_CHECK bool destination_redirect(const Session *session, Error *error);
/* For a text that anyone may read and that programs take as it is: it goes to --out, or is printed.
 * With --json, `value` is printed in its place. Frees the value. */
MUST_CHECK bool destination_publish(const Session *session, const char *text, json_t *value,
                                    Error *error);
