#include "extras/mutation/program/edits.h"

#include "extras/mutation/program/finder.h"

const char *const EDIT_KIND_NAMES[] = {"comparison", "arithmetic", "constant",
                                       "boolean",    "statement",  NULL};

Edits edits_find(Pool *pool, const Language *language, const Buf *text) {
    if (text->size == 0)
        return (Edits){0};
    Finder finder = {.pool = pool, .cursor = cursor_start(language, text)};
    if (language->family == FAMILY_SHELL)
        find_in_shell(&finder);
    else
        find_in_code(&finder);

    /* Drops the edits that were reserved and never filled. */
    size_t kept = 0;
    EACH (edit, finder.edits)
        if (edit->replacement)
            finder.edits.items[kept++] = *edit;
    finder.edits.count = kept;
    return finder.edits;
}
