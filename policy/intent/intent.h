/* The intent: a Markdown file, a feature file or a folder of them, and the promises that it makes.
 */
#pragma once

#include "base/digest.h"
#include "base/error.h"
#include "base/map.h"
#include "base/text.h"
#include "policy/intent/files.h"

typedef struct {
    const char *id;
    const char *text;    /* on one line, without the ID */
    const char *section; /* the heading above it, or "" */
    size_t line;         /* in the intent's text */
} Promise;

typedef struct {
    Buf text; /* of all its files, as files.h joins them */
    Digest digest;
    VEC(Promise) promises;
    Map by_id;

    /* A stored intent lacks these. */
    IntentFiles files;
    Map by_position; /* Kiro's criteria, by their numbers: "3.2" */
} Intent;

/* The file or folder at `path`. */
MUST_CHECK bool intent_load(Pool *pool, const char *path, Intent *intent, Error *error);
/* `file` names the text in errors. A line that is nearly a promise is an error. */
MUST_CHECK bool intent_parse(Pool *pool, const char *file, const Buf *bytes, Intent *intent,
                             Error *error);
/* Only the promises of an approved text, which is never refused. There may be more of them than its
 * baseline lists, since an earlier release knew fewer forms. */
Intent intent_read_stored(Pool *pool, const Buf *text);
/* NULL if the intent makes no such promise. */
const Promise *intent_find(const Intent *intent, const char *id);
/* "line 3 of login/spec.md" */
const char *intent_place(Pool *pool, const Intent *intent, const Promise *promise);
/* Says that `id` is no promise, and which one is nearest. */
const char *intent_explain_unknown(Pool *pool, const Intent *intent, const char *id);
