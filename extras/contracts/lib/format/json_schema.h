/* The part of JSON Schema that a contract's inputs and outputs are held to.
 *
 * A keyword that is not implemented answers "unknown", and a value is at fault only if it is so
 * whatever that keyword would have said. Ignoring one would go wrong under "not" and "oneOf". */
#pragma once

#include "extras/contracts/lib/format/unknown_keys.h"
#include "extras/contracts/lib/format/value.h"

/* Checks the form of each keyword, and notes those that are not implemented. */
MUST_CHECK bool json_schema_read(const Loader *loader, const char *path, const Node *node,
                                 json_t **schema);
/* A few short sentences on where the value, called `name`, departs from a schema that was read. */
Strings json_schema_faults(Pool *pool, json_t *schema, const char *name, json_t *value);

/* The rest is shared by json_schema_read.c and json_schema.c. */

typedef enum {
    FORM_NOTE,        /* says nothing of the value */
    FORM_UNSUPPORTED, /* says something that is not checked */
    FORM_VALUE,
    FORM_TEXT,
    FORM_LIST,
    FORM_NAMES,
    FORM_TYPES,
    FORM_NUMBER,
    FORM_COUNT,
    FORM_REFERENCE,
    FORM_SCHEMA,
    FORM_SCHEMA_LIST,
    FORM_SCHEMA_MAP,
} Form;

typedef struct Trial Trial;

typedef struct {
    const char *name;
    Form form;
    Truth (*test)(const Trial *trial); /* or NULL */
    const char *applies_to;            /* a type, or NULL for all */
    const char *yields_to;             /* an unsupported neighbour that changes its meaning */
} Keyword;

extern const Keyword KEYWORDS[]; /* ended by a NULL name */

/* The keyword as it stands in this schema, or NULL if there is no such keyword. */
const Keyword *json_schema_keyword(json_t *schema, const char *name);
/* What "#", "#/$defs/NAME" or "#/definitions/NAME" leads to, or NULL. */
json_t *json_schema_resolve(json_t *root, const char *reference);
