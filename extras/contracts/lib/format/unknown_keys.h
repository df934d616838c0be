/* The keys of a contract that nothing acts on. The format lets a file have any, so each is noted,
 * and one that looks like a slip for a key that restricts is refused. */
#pragma once

#include "policy/yaml_schema.h"

typedef struct {
    Reader reader;
    Strings *unenforced;
} Loader;

/* The dotted name of `key` under `within`, which is empty at the top. */
const char *key_path(const Loader *loader, const char *within, const char *key);
/* Notes a known key. Fails only past a limit. */
MUST_CHECK bool key_note_unenforced(const Loader *loader, const char *path, const Node *node);
/* Notes an unknown key of `map`, unless it is a near miss of one of `restricting`. */
MUST_CHECK bool key_note_unknown(const Loader *loader, const char *within, const Node *map,
                                 const Node *key, const Strings *restricting);
