/* The promises that the readers find in an intent's files, and IDs for those that were written
 * without one.
 *
 * A derived ID comes from the promise's own words and never from its position. So it stays the same
 * when other promises are added or moved, and a check never comes to cover another sentence. */
#pragma once

#include "base/error.h"
#include "base/vec.h"

typedef struct {
    const char *id;
    const char *text;
    const char *section;
    size_t line;          /* in its own file */
    bool is_derived;      /* nobody wrote its ID */
    const char *context;  /* with a derived ID: what tells it from another with the same ID */
    const char *position; /* of one of Kiro's criteria, as "3.2"; else NULL */
    bool replaces;        /* it stands under OpenSpec's "MODIFIED Requirements" */
    const char *subject;  /* its file's path below the last "specs" folder */
    const char *file;     /* for messages */
    size_t lines_before;  /* how many lines of the intent's text come before its file */
} Found;

typedef VEC(Found) Founds;

/* "R-" and some digits of the sentence's digest. */
const char *found_id_of_sentence(Pool *pool, const char *sentence);
/* Makes a promise from a name and the words below it, either of which may be "". If the name starts
 * with an ID, that is the promise's. Otherwise the ID is made of the name, as in
 * "task-counting". */
Found found_named(Pool *pool, const char *name, const char *words);
/* Puts the name of a spec and a dot before the ID. */
void found_qualify(Pool *pool, Found *found, const char *spec);
/* Drops replaced and repeated promises, and makes derived IDs distinct. Fails if the same ID was
 * written twice. */
MUST_CHECK bool found_settle(Pool *pool, Founds *all, Error *error);
