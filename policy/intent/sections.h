/* What the headings above a place in the intent say of it. */
#pragma once

#include "base/pool.h"

typedef enum {
    SCOPE_IN,
    SCOPE_OUT,     /* under "Out of scope" or "Non-goals" */
    SCOPE_UNCLEAR, /* under such a heading, but with a sign that promises follow */
} Scope;

typedef struct {
    const char *heading; /* the nearest, or "" */
    Scope scope;
    Scope outer_scope; /* that of the excluding heading itself */
    int excluding_level;
    const char *doubt; /* the heading or line that made the scope unclear */

    /* Kiro numbers its acceptance criteria anew under each heading "Requirement 3". */
    const char *requirement; /* that number, or NULL */
    const char *requirement_heading;
    const char *story; /* the first line under that heading; else what follows its number */
    bool has_story;
    int requirement_level;
    bool in_criteria;
    /* Kiro's introduction and glossary are behind us, or the defect that a bugfix describes. */
    bool is_past_preface;
} Section;

/* Whether a title has a word such as "requirements". */
bool section_names_promises(const char *title);
void section_enter(Pool *pool, Section *section, int level, const char *heading);
/* For a line that is not a heading, but may be meant as one. `words` are as markdown.h gives. */
void section_note_line(Pool *pool, Section *section, const char *words);
