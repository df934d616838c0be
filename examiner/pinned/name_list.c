#include "examiner/pinned/name_list.h"

#include <fnmatch.h>
#include <string.h>

enum { LONGEST_PATTERN = 128 };
#define WILDCARDS "*?[]"

bool name_among(const char *name, const char *list) {
    while (*list) {
        char pattern[LONGEST_PATTERN];
        const size_t length = strcspn(list, " ");
        const bool may_match = *list == *name || strchr(WILDCARDS, *list);
        if (may_match && length < sizeof pattern) {
            memcpy(pattern, list, length);
            pattern[length] = '\0';
            if (fnmatch(pattern, name, 0) == 0)
                return true;
        }
        list += length + strspn(list + length, " ");
    }
    return false;
}

NameSet name_set(Pool *pool, const char *list) {
    NameSet set = {0};
    const Strings names = strings_split(pool, list, ' ');
    EACH (name, names) {
        NamePattern pattern = {
            .pattern = *name, .head = strcspn(*name, WILDCARDS), .length = strlen(*name)};
        if (pattern.head == pattern.length) {
            (void)map_add(pool, &set.plain, *name);
            continue;
        }
        while (!strchr(WILDCARDS, (*name)[pattern.length - pattern.tail - 1]))
            pattern.tail++;
        VEC_PUSH(pool, &set.patterns, pattern);
    }
    return set;
}

bool name_set_has(const NameSet *set, const char *name) {
    const size_t length = strlen(name);
    if (map_get(&set->plain, name))
        return true;

    EACH (entry, set->patterns) {
        /* The plain ends rule out nearly every name, far sooner than fnmatch would. */
        if (entry->head + entry->tail > length || memcmp(name, entry->pattern, entry->head) != 0)
            continue;
        const char *tail = entry->pattern + entry->length - entry->tail;
        if (memcmp(name + length - entry->tail, tail, entry->tail) != 0)
            continue;
        if (fnmatch(entry->pattern, name, 0) == 0)
            return true;
    }
    return false;
}
