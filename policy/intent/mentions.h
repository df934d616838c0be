/* Finds every place in a Markdown text where something like an ID starts a line or is set off in
 * one. Each such "mention" records what kind of block it is in. labelled.h decides which mentions
 * make promises. */
#pragma once

#include "base/buf.h"
#include "base/vec.h"
#include "policy/intent/label.h"

typedef enum {
    PLACE_ITEM, /* of a top-level list */
    PLACE_NESTED_ITEM,
    PLACE_HEADING,
    PLACE_PARAGRAPH,
    PLACE_LATER_LINE, /* of a paragraph outside any list */
    PLACE_ROW,
    /* A mention in one of the places from here on cannot make a promise. */
    PLACE_WRAPPED,      /* a later line of a list item */
    PLACE_WITHIN_LINE,  /* after other words, and set off from them */
    PLACE_OTHER_COLUMN, /* of a table: neither the first, nor one that is headed "ID" */
    PLACE_QUOTATION,
    PLACE_HTML,
    PLACE_INDENTED_CODE,
    PLACE_UNCLOSED, /* after a code fence or a comment that is not closed where it should be */
    PLACE_UNCLEAR_SCOPE,
} MentionPlace;

typedef struct {
    Label label;
    MentionPlace place;
    size_t line;
    const char *written; /* the line, for a message */
    const char *text;    /* what it would promise */
    const char *section;
    /* A row's table header; a criterion's user story; or the line that made the scope unclear. */
    const char *context;
    size_t opened;        /* for PLACE_UNCLOSED, the line that opens the code or comment */
    bool is_criterion;    /* one of Kiro's, whose label gives only its place */
    const char *position; /* of a criterion, as "3.2"; NULL if it has no such number */
    bool is_title;        /* as in inner_labels.h */
} Mention;

typedef VEC(Mention) Mentions;

/* In the order of their lines. What is plainly out of scope, code or a comment is left out. */
Mentions mentions_find(Pool *pool, const Buf *text);
