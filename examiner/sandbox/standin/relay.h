/* Carries bytes between the stand-in's standard streams and the fresh pipes that cross to the
 * program. The check's own descriptors never cross: through one, the program could reopen a file
 * of the check's, or read on in it. */
#pragma once

#include "base/pool.h"

/* How standard input can be looked at without being used up. */
typedef enum { INPUT_FILE, INPUT_PIPE, INPUT_SOCKET, INPUT_OTHER } InputKind;

typedef struct {
    InputKind kind;
    int input;      /* our end of the program's standard input; -1 once closed */
    size_t offered; /* bytes in that pipe that are also still in ours */
    int outputs[2]; /* our ends of its standard output and error; likewise */
} Relay;

/* `far_ends` are the program's standard input, output and error, for the caller to close. */
MUST_CHECK bool relay_open(Relay *relay, int far_ends[static 3]);
/* Relays until `exec server` is readable. */
MUST_CHECK bool relay_run(Relay *relay, int exec_server);
/* Call when the program has ended. Passes on what it wrote. If it has left processes that may
 * write more, a child goes on relaying for them. */
MUST_CHECK bool relay_finish(Relay *relay);
