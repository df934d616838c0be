/* Formats of settings, each read into JSON values and written from them. */
#pragma once

#include "base/json.h"
#include "examiner/pinned/formats/limits.h"

typedef struct {
    /* An object that the pool owns, or NULL if a tool might read the text otherwise. An empty text
     * gives an empty object. */
    json_t *(*parse)(Pool *pool, const Buf *text);
    void (*write)(Buf *out, json_t *root);
} Format;

extern const Format FORMAT_JSON;
extern const Format FORMAT_TOML;
/* YAML is written as JSON, which every reader of YAML takes. */
extern const Format FORMAT_YAML;
/* Sections of keys. A value's lines are trimmed, and joined by line ends. */
extern const Format FORMAT_INI;
/* yarn.lock: from each specifier to the lines of its entry. Only Yarn 1 reads what is written. */
extern const Format FORMAT_YARN;
