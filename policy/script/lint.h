/* Refuses a command, as a principal wrote it in YAML, that would not do what it seems to. Above
 * all, a check that loses a failure would pass whatever the code does.
 *
 * Only a project's own files are held to this. A stored check is replayed as it was approved. */
#pragma once

#include "policy/yaml_schema.h"

typedef enum {
    SCRIPT_DECIDES, /* its exit status is the result */
    SCRIPT_REPORTS, /* its exit status and the report of tests that it writes both count */
    SCRIPT_SERVES,  /* it runs until it is stopped */
} ScriptRole;

/* Checks the command under `key` in `map`, which read_command has accepted. */
MUST_CHECK bool script_check(const Reader *reader, const Node *map, const char *key,
                             ScriptRole role);
/* The same for that key in each item of a list, which may be NULL. */
MUST_CHECK bool script_check_each(const Reader *reader, const Node *list, const char *key,
                                  ScriptRole role);
