/* The intent: a Markdown file, a feature file or a folder of them, and the promises that it makes.
 *
 * files.h joins the files into one text. labelled.h, openspec.h and gherkin.h each read one way of
 * writing promises, and found_promises.h settles their IDs. */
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

/* Reads the file or folder at `path`. */
MUST_CHECK bool intent_load(Pool *pool, const char *path, Intent *intent, Error *error);
/* `file` names the text in errors. A line that looks like a promise but does not make one is an
 * error, since its author would otherwise rely on a promise that nothing enforces. */
MUST_CHECK bool intent_parse(Pool *pool, const char *file, const Buf *bytes, Intent *intent,
                             Error *error);
/* Reads the promises of a text that was approved, and so never fails. It may find more promises
 * than the text's baseline lists, since an earlier release knew fewer forms. */
Intent intent_read_stored(Pool *pool, const Buf *text);
/* NULL if the intent makes no such promise. */
const Promise *intent_find(const Intent *intent, const char *id);
/* "line 3 of login/spec.md" */
const char *intent_place(Pool *pool, const Intent *intent, const Promise *promise);
/* Says that `id` is no promise, and which one is nearest. */
const char *intent_explain_unknown(Pool *pool, const Intent *intent, const char *id);
