/* The intent: a Markdown file, and the promises that it makes. */
#pragma once

#include "base/digest.h"
#include "base/error.h"
#include "base/index.h"
#include "base/text.h"

#define INTENT_LARGEST_FILE (4 * MIB)

typedef struct {
    const char *id;
    const char *text;    /* on one line, without the ID */
    const char *section; /* the heading above it, or "" */
    size_t line;
} Promise;

typedef struct {
    Buf text; /* without a byte-order mark, and with LF line ends */
    Digest digest;
    VEC(Promise) promises;
    Index by_id;
} Intent;

/* `file` names the text in errors. A line that is nearly a promise is an error. */
MUST_CHECK bool intent_parse(Pool *pool, const char *file, const Buf *bytes, Intent *intent,
                             Error *error);
/* Only the promises of an approved text, which is never refused. There may be more of them than its
 * baseline lists, since an earlier release knew fewer forms. */
Intent intent_read_stored(Pool *pool, const Buf *text);
/* NULL if the intent makes no such promise. */
const Promise *intent_find(const Intent *intent, const char *id);
/* Says that `id` is no promise, and which one is nearest. */
const char *intent_explain_unknown(Pool *pool, const Intent *intent, const char *id);
