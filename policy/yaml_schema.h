/* Reads YAML into structs, by tables that say which keys exist and how each one is read. */
#pragma once

#include "base/common_types.h"
#include "base/json.h"
#include "policy/yaml.h"

typedef struct {
    Pool *pool;
    const char *file;
    Error *error;
} Reader;

/* Reads `node`, found under `key`, into `slot`. */
typedef bool ReadValue(const Reader *reader, const char *key, const Node *node, void *slot);

/* A table of fields ends with a NULL key. */
typedef struct {
    const char *key;
    ReadValue *read;
    size_t offset;
} Field;

/* Fails with the file and line of `node`. */
#define REFUSE(reader, node, ...) (schema_refuse(reader, node, __VA_ARGS__), false)
PRINTF_LIKE(3, 4)
void schema_refuse(const Reader *reader, const Node *node, const char *format, ...);

/* Keys that are absent leave `target` as it was. An unknown key is an error. */
MUST_CHECK bool schema_read(const Reader *reader, const char *key, const Node *map,
                            const Field *fields, void *target);
/* `keys` has spaces between them, and `what` names the item in the error. */
MUST_CHECK bool schema_require_keys(const Reader *reader, const char *what, const Node *item,
                                    const char *keys);

/* The items of a list, where one value counts as a list of one and no value as an empty list. */
size_t schema_item_count(const Node *list);
const Node *schema_item(const Node *list, size_t place);

ReadValue read_text;        /* const char *, not empty */
ReadValue read_identifier;  /* const char * */
ReadValue read_flag;        /* bool */
ReadValue read_texts;       /* Strings; one value counts as a list of one */
ReadValue read_identifiers; /* Strings, sorted and without repeats; "a, b" counts as two */
ReadValue read_count;       /* uint64_t, from 1 */
ReadValue read_seconds;     /* uint64_t */
ReadValue read_strength;    /* Strength */
ReadValue read_isolation;   /* Isolation */
ReadValue read_limits;      /* Limits */
ReadValue read_environment; /* Strings of NAME=value, sorted */

ReadValue read_variables; /* Strings of names, sorted */
ReadValue read_command;   /* Strings; one string goes to bash */
ReadValue read_paths;     /* Strings, each inside some folder */

/* The string that a command hands to bash, or NULL if it was written as a list. */
const char *command_script(const Strings *command);
/* The limits that a `limits` key can set, as they enter a digest. */
json_t *schema_limits_json(const Limits *limits);
