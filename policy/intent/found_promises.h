/* The promises that the readers find in an intent's files, and the IDs of those that have none.
 *
 * Such an ID comes from the promise's own words and never from its place. So it stays when others
 * are added or moved, and no other sentence can take it over. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

typedef struct {
    const char *id;
    const char *text;
    const char *section;
    size_t line;          /* in its own file */
    bool is_derived;      /* nobody wrote its ID */
    const char *context;  /* of a derived one: what tells it from another with the same ID */
    const char *position; /* of one of Kiro's criteria, as "3.2"; else NULL */
    bool replaces;        /* it stands under OpenSpec's "MODIFIED Requirements" */
    const char *subject;  /* its file's path below the last "specs" folder */
    const char *file;     /* for messages */
    size_t lines_before;  /* of the intent's text, before its file */
} Found;

typedef VEC(Found) Founds;

/* "R-" and some digits of the sentence's digest. */
const char *found_id_of_sentence(Pool *pool, const char *sentence);
/* A promise that has a name and words below it, either of which may be "". Its ID is the one that
 * the name starts with, or else the name's words, as in "task-counting". */
Found found_named(Pool *pool, const char *name, const char *words);
/* Puts the name of a spec and a dot before the ID. */
void found_qualify(Pool *pool, Found *found, const char *spec);
/* Makes all IDs distinct. Fails if two that were written are the same. */
MUST_CHECK bool found_settle(Pool *pool, Founds *all, Error *error);
