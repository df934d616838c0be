/* Reads the promises of a Markdown text that start with an ID, and Kiro's numbered criteria.
 *
 * mentions.h finds everything that looks like an ID. This module decides for each mention whether
 * it makes a promise, refers to one, is mere prose, or is so doubtful that its author must be
 * asked. */
#pragma once

#include "base/buf.h"
#include "policy/intent/found_promises.h"

typedef struct {
    Founds found;
    bool has_plain_item; /* such as "- G1: ...", the form that every release reads */
} Labelled;

/* A line that looks like a promise but does not make one is an error, but `labelled` is filled in
 * even then. `skipped` marks lines to ignore, by number, or is NULL. `file` names the text in
 * errors. */
MUST_CHECK bool labelled_read(Pool *pool, const char *file, const Buf *text, const bool *skipped,
                              Labelled *labelled, Error *error);
