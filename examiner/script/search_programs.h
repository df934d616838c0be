/* Recognizes searches: programs that answer "yes" with status 0 and "no" with status 1, so that any
 * other status is an error. */
#pragma once

#include "policy/script/syntax.h"

typedef enum {
    SEARCH_NONE,
    SEARCH_PLAIN,    /* grep, git grep, rg, cmp; also behind warrant-run, env or timeout */
    SEARCH_OPTIONAL, /* grep -s, whose files are allowed to be missing */
    SEARCH_BATCHED,  /* xargs grep, or find -exec grep {} +, which hide its status */
} SearchKind;

SearchKind search_kind(const BashCommand *command);
/* The word that names grep itself, or NULL. */
const BashWord *search_grep_word(const BashCommand *command);
/* The word at which the search of a batch starts; NULL for any other command. */
const BashWord *search_in_batch(const BashCommand *command);
