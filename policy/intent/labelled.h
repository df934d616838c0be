/* The promises of a Markdown text that start with an ID, and Kiro's numbered criteria. */
#pragma once

#include "base/buf.h"
#include "policy/intent/found_promises.h"

typedef struct {
    Founds found;
    bool has_plain_item; /* such as "- G1: ...", the form that every release reads */
} Labelled;

/* A line that is nearly a promise is an error, but `labelled` is filled in even then. `skipped` is
 * by line number, or NULL. `file` names the text in errors. */
MUST_CHECK bool labelled_read(Pool *pool, const char *file, const Buf *text, const bool *skipped,
                              Labelled *labelled, Error *error);
