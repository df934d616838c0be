/* What the headings above a line of the intent say about it: whether it is out of scope, and
 * whether it is among the criteria of one of Kiro's requirements. Call section_enter for each
 * heading in turn. */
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
    Scope outer_scope;   /* the scope that the outermost excluding heading gave */
    int excluding_level; /* the level of that heading, or 0 */
    const char *doubt;   /* the heading or line that made the scope unclear */

    /* Kiro numbers its acceptance criteria anew under each heading "Requirement 3". */
    const char *requirement; /* that number, or NULL */
    const char *requirement_heading;
    const char *story; /* the first line under that heading; else what follows its number */
    bool has_story;
    int requirement_level;
    bool in_criteria;
    /* We are past Kiro's introduction and glossary, or past a bugfix's account of the defect. A
     * sentence with SHALL in those is no criterion. */
    bool is_past_preface;
} Section;

/* Whether a title has a word such as "requirements". */
bool section_names_promises(const char *title);
void section_enter(Pool *pool, Section *section, int level, const char *heading);
/* For a line that is not a heading, but may be meant as one. `words` are as markdown.h gives. */
void section_note_line(Pool *pool, Section *section, const char *words);
