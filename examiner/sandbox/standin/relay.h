/* Carries bytes between the stand-in's standard streams and fresh pipes, whose far ends go to the
 * program in the other cell. The check's own descriptors never go there: through one of them, the
 * program could reopen a file of the check's, or read more of it.
 *
 * Call relay_open, then relay_run while the program runs, then relay_finish. */
#pragma once

#include "base/pool.h"

/* The kind of our standard input, which decides how it can be read without being consumed. */
typedef enum { INPUT_FILE, INPUT_PIPE, INPUT_SOCKET, INPUT_OTHER } InputKind;

typedef struct {
    InputKind kind;
    int input;      /* our end of the program's standard input; -1 once closed */
    size_t offered; /* bytes written to `input` that are not yet consumed from our own input */
    int outputs[2]; /* our ends of the program's standard output and error; -1 once closed */
} Relay;

/* `far_ends` are the program's standard input, output and error, for the caller to close. */
MUST_CHECK bool relay_open(Relay *relay, int far_ends[static 3]);
/* Relays until `exec_server` is readable. If it is -1, relays until both outputs have ended. */
MUST_CHECK bool relay_run(Relay *relay, int exec_server);
/* Call when the program has ended. Passes on what the program wrote. If it has left processes that
 * may write more, a child of ours goes on relaying for them. */
MUST_CHECK bool relay_finish(Relay *relay);
