#include "extras/contracts/lib/format/unknown_keys.h"

#include "base/text.h"
#include "extras/contracts/lib/format/value.h"

#include <ctype.h>
#include <string.h>

enum { MOST_UNENFORCED = 1000, SHORT_KEY = 5, LONG_KEY = 16 };

const char *key_path(const Loader *loader, const char *within, const char *key) {
    SCOPED_POOL(local);
    return value_clip(loader->reader.pool,
                      pool_printf(local, "%s%s%s", within, *within ? "." : "", key));
}

bool key_note_unenforced(const Loader *loader, const char *path, const Node *node) {
    if (loader->unenforced->count == MOST_UNENFORCED)
        return REFUSE(&loader->reader, node, "past the limit of %d keys that are not enforced",
                      MOST_UNENFORCED);
    VEC_PUSH(loader->reader.pool, loader->unenforced, path);
    return true;
}

/* Whether so many edits turn one text into the other. An edit adds, drops or changes a letter, or
 * swaps two. Case is free. */
static bool is_within(const char *left, const char *right, int edits) {
    while (*left && tolower((unsigned char)*left) == tolower((unsigned char)*right)) {
        left++;
        right++;
    }
    if (!*left || !*right)
        return strlen(left) + strlen(right) <= (size_t)edits;
    if (edits == 0)
        return false;

    if (is_within(left + 1, right, edits - 1) || is_within(left, right + 1, edits - 1))
        return true;
    if (is_within(left + 1, right + 1, edits - 1))
        return true;
    const bool are_swapped = left[0] == right[1] && left[1] == right[0];
    return are_swapped && is_within(left + 2, right + 2, edits - 1);
}

static int most_typos(size_t key_length) {
    if (key_length <= SHORT_KEY)
        return 1;
    if (key_length < LONG_KEY)
        return 2;
    return 3;
}

static bool is_near_miss(const Node *map, const char *written, const char *key) {
    const size_t length = strlen(key);
    if (is_within(written, key, most_typos(length)))
        return true;
    /* One key starts with the other, as in "max_cost" or "authorized_effects". If the real key is
     * there too, the other may well be a key of a newer version. */
    const size_t shared = strnlen(written, length);
    return shared > SHORT_KEY && !strncasecmp(written, key, shared) && !yaml_member(map, key);
}

bool key_note_unknown(const Loader *loader, const char *within, const Node *map, const Node *key,
                      const Strings *restricting) {
    const Reader *reader = &loader->reader;
    const char *path = key_path(loader, within, key->text);
    Strings near = {0};
    EACH (known, *restricting)
        if (!starts_with(key->text, "x-") && is_near_miss(map, key->text, *known))
            VEC_PUSH(reader->pool, &near, *known);
    if (near.count == 0)
        return key_note_unenforced(loader, path, key);
    schema_refuse(reader, key, "unknown key \"%s\"; the nearest is \"%s\"", path,
                  text_nearest(key->text, &near));
    return FAIL_ADVISING(reader->error, "If the key is your own, start its name with x-.");
}
