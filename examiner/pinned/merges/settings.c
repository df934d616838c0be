#include "examiner/pinned/merges/settings.h"

#include "examiner/pinned/name_list.h"

#include <string.h>

static json_t *copy_of(const json_t *value) {
    json_t *copy = json_deep_copy(value);
    if (value && !copy)
        die("out of memory");
    return copy;
}

static void member_set(json_t *object, const char *key, json_t *value) {
    if (value)
        json_put(object, key, value);
    else
        (void)json_object_del(object, key);
}

void member_copy(json_t *object, const char *key, const json_t *value) {
    member_set(object, key, copy_of(value));
}

const char *member_text(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

Strings keys_of_both(Pool *pool, json_t *left, json_t *right) {
    Strings keys = {0};
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach (left, key, value)
        VEC_PUSH(pool, &keys, pool_copy(pool, key, strlen(key)));
    json_object_foreach (right, key, value)
        if (!json_object_get(left, key))
            VEC_PUSH(pool, &keys, pool_copy(pool, key, strlen(key)));
    return keys;
}

json_t *setting_pinned(const Merge *merge, const char *key, json_t *own, json_t *pinned) {
    (void)merge;
    (void)key;
    (void)own;
    return copy_of(pinned);
}

json_t *setting_items(const Merge *merge, json_t *own, json_t *pinned,
                      bool (*is_setting)(const Merge *merge, json_t *item)) {
    SCOPED_POOL(local);
    json_t *merged = json_own(local, json_build("[]"));
    json_t *own_settings = json_own(local, json_build("[]"));
    json_t *settings = json_own(local, json_build("[]"));
    json_t *item = NULL;
    size_t i = 0;
    if (own && !json_is_array(own))
        return copy_of(pinned);

    json_array_foreach (own, i, item)
        json_push(is_setting(merge, item) ? own_settings : merged, json_incref(item));
    json_array_foreach (pinned, i, item)
        if (is_setting(merge, item))
            json_push(settings, json_incref(item));
    if (json_equal(own_settings, settings))
        return json_incref(own);

    json_array_foreach (settings, i, item)
        json_push(merged, copy_of(item));
    return json_incref(merged);
}

/* Follows the setting's keys from `level` down, and rewrites the values that the last keys match.
 */
static void apply_setting(const Merge *merge, const Setting *setting, size_t level, json_t *own,
                          json_t *pinned) {
    SCOPED_POOL(local);
    const Strings keys = keys_of_both(local, own, pinned);
    EACH (key, keys) {
        json_t *own_value = json_object_get(own, *key);
        json_t *pinned_value = json_object_get(pinned, *key);
        if (!name_among(*key, setting->keys[level]))
            continue;
        if (!setting->keys[level + 1]) {
            member_set(own, *key, setting->rewrite(merge, *key, own_value, pinned_value));
            continue;
        }
        /* A table is made only to hold a setting. */
        json_t *table = json_is_object(own_value) ? own_value : json_own(local, json_build("{}"));
        const bool was_empty = json_object_size(table) == 0;
        apply_setting(merge, setting, level + 1, table, pinned_value);
        if (json_object_size(table) > 0)
            json_put(own, *key, json_incref(table));
        else if (!was_empty && !pinned_value)
            member_set(own, *key, NULL);
    }
}

void settings_apply(const Merge *merge, const Setting *table, json_t *own, json_t *pinned) {
    for (const Setting *setting = table; setting->rewrite; setting++)
        apply_setting(merge, setting, 0, own, pinned);
}

bool documents_read(const Merge *merge, const Format *format, Documents *documents) {
    *documents = (Documents){.format = format};
    documents->own = format->parse(merge->pool, &merge->own);
    documents->pinned = format->parse(merge->pool, &merge->pinned);
    if (!documents->own || !documents->pinned)
        return false;
    documents->original = json_own(merge->pool, copy_of(documents->own));
    return true;
}

bool documents_write(Merge *merge, const Documents *documents) {
    if (json_equal(documents->own, documents->original))
        return merge_keep(merge);
    if (json_equal(documents->own, documents->pinned) && !merge->is_added)
        buf_add(&merge->out, merge->pinned.data, merge->pinned.size);
    else
        documents->format->write(&merge->out, documents->own);
    return merge->out.size <= FORMAT_MOST_WRITTEN;
}

bool settings_merge(Merge *merge, const Format *format, const Setting *table) {
    Documents documents;
    if (!documents_read(merge, format, &documents))
        return false;
    settings_apply(merge, table, documents.own, documents.pinned);
    return documents_write(merge, &documents);
}
