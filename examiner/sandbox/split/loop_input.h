/* Keeps a loop's input from the builder's program.
 *
 * In `while read input expected; do program "$input"; done <cases`, the program inherits the list
 * of cases. It could read the answers there, or use up the list so that the loop ends early and
 * passes. So a program never gets an input that the check has begun to read itself. It gets a pipe
 * with one newline instead, and the check ends as an error if the program reads that newline. */
#pragma once

#include "base/map.h"
#include "examiner/sandbox/split/syscall_watch.h"

typedef struct {
    Map pipes;      /* the pipes that one of the check's shells has read from */
    int substitute; /* a pipe with the newline; -1 until one is needed */
} LoopInput;

/* For each seek on standard input. */
void loop_input_note_seek(Pool *pool, LoopInput *input, const FileUse *use);
/* For a stand-in that is about to start. */
MUST_CHECK bool loop_input_withhold(LoopInput *input, int listener, const FileUse *use,
                                    Error *error);
/* Fails if a program has read the substitute. */
MUST_CHECK bool loop_input_check(const LoopInput *input, Error *error);
