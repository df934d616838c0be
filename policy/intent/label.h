/* The ID at the start of a line of the intent, and how sure it is that one was meant. */
#pragma once

#include "base/pool.h"

/* How the ID is set off from what follows. Later ones are surer. */
typedef enum {
    LABEL_NONE,
    LABEL_JOINT,        /* FR-2, FR-3: It is fast */
    LABEL_SUBJECT,      /* FR-2 is fast */
    LABEL_BOLD_SUBJECT, /* **FR-2** is fast */
    LABEL_BARE,         /* FR-2 It is fast */
    LABEL_SET_OFF,      /* **FR-2** It is fast; FR-2 - It is fast; [FR-2] It is fast */
    LABEL_COLON,        /* FR-2: It is fast */
} LabelForm;

/* What a word of this spelling usually is. */
typedef enum {
    SPELLING_NAME,     /* of a standard or a product: UTF-8, S3 */
    SPELLING_RANK,     /* a priority, a quarter, a version or a model: P1, Q3, V2, GLM-4-9B */
    SPELLING_OPEN,     /* G2, PAY-7 */
    SPELLING_ID,       /* FR-2, PAY-007 */
    SPELLING_MISTYPED, /* g2, Goal1, FR 2 */
} Spelling;

typedef struct {
    LabelForm form;
    Spelling spelling;
    const char *id;
    const char *family;  /* the ID up to its first digit, in capitals */
    bool is_first;       /* its number is 1 */
    bool is_usual;       /* it starts as requirements do: FR, NFR, REQ */
    bool is_short;       /* one to three capitals, and one to four digits */
    uint32_t look_alike; /* a letter or digit in it that is not ASCII, or 0 */
    const char *rest;    /* within the words that it was read from */
} Label;

/* Whether it is a subscript digit, which usually belongs to a formula such as CO₂ and not to an
 * ID. */
bool label_is_subscript(uint32_t character);

/* `words` are as markdown.h gives them. Bullets, numbers, boxes and symbols may come first. */
Label label_read(Pool *pool, const char *words);
