/* Finds IDs that are set off in the middle of a line, as in "Speed [G2]: It is fast", "It is fast
 * (G2)" or "Speed - G2 - It is fast". No promise can be made that way, but its author may think so,
 * and must then be told. */
#pragma once

#include "base/vec.h"
#include "policy/intent/label.h"

typedef struct {
    Label label;
    const char *written; /* the line from the ID on */
    bool has_colon;
    bool is_title; /* in brackets before a colon, and spelled as few other things are */
} InnerLabel;

typedef VEC(InnerLabel) InnerLabels;

/* `line` is plain text. IDs that are in "quotes" or struck through are left out. */
InnerLabels inner_labels_find(Pool *pool, const char *line);
/* An ID that starts a line and that label_read passes over, as in "G2; It is fast", "G2.It is fast"
 * or "G 2: It is fast". Its form is LABEL_SUBJECT, or LABEL_NONE if there is none. */
Label inner_label_at_start(Pool *pool, const char *line);
