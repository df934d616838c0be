/* Merging files of nested keys, by a table that says where their test settings are. */
#pragma once

#include "examiner/pinned/formats/format.h"
#include "examiner/pinned/merges/merge.h"

/* Gives the value that the view has for a key, as a new reference, or NULL for none. Either of the
 * two values may be NULL, and `own` may be changed. */
typedef json_t *(*Rewrite)(const Merge *merge, const char *key, json_t *own, json_t *pinned);

enum { SETTING_DEEPEST = 6 };

typedef struct {
    Rewrite rewrite;
    const char *keys[SETTING_DEEPEST + 1]; /* for each level, a list as in name_list.h */
} Setting;

/* The plainest Rewrite: the pinned value. */
json_t *setting_pinned(const Merge *merge, const char *key, json_t *own, json_t *pinned);
/* Rewrites `own` by each row of `table`, which ends with a zeroed row. */
void settings_apply(const Merge *merge, const Setting *table, json_t *own, json_t *pinned);

/* The two versions of a file while they are merged. */
typedef struct {
    const Format *format;
    json_t *own;
    json_t *pinned;
    json_t *original; /* a copy of `own` as it was read */
} Documents;

MUST_CHECK bool documents_read(const Merge *merge, const Format *format, Documents *documents);
/* If nothing was changed, keeps the builder's text byte for byte. */
MUST_CHECK bool documents_write(Merge *merge, const Documents *documents);
/* Calls documents_read, settings_apply and documents_write. */
MUST_CHECK bool settings_merge(Merge *merge, const Format *format, const Setting *table);

/* A Rewrite's helper for lists: the builder's items that are no settings, then the pinned ones
 * that are. */
json_t *setting_items(const Merge *merge, json_t *own, json_t *pinned,
                      bool (*is_setting)(const Merge *merge, json_t *item));
/* The keys of both objects, each once. */
Strings keys_of_both(Pool *pool, json_t *left, json_t *right);
/* "" unless the member is a string. */
const char *member_text(const json_t *object, const char *key);
/* Sets a copy of `value`, or removes the key if that is NULL. */
void member_copy(json_t *object, const char *key, const json_t *value);
