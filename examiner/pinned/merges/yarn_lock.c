/* yarn.lock maps each specifier, such as "chai@^4.0", to a package. */
#include "examiner/pinned/formats/lines.h"
#include "examiner/pinned/merges/node.h"

#include <string.h>

/* The specifiers that an entry depends on. Their lines are indented by four spaces. */
static Strings dependencies_of(Pool *pool, const char *entry) {
    const Strings lines = strings_split(pool, entry, '\n');
    Strings specifiers = {0};
    bool is_in_list = false;
    EACH (line, lines) {
        if (!starts_with(*line, "    ")) {
            is_in_list = same(*line, "  dependencies:") || same(*line, "  optionalDependencies:");
            continue;
        }
        const Strings unquoted = line_words(pool, *line, "\"");
        const char *pair = line_trimmed(pool, strings_join(pool, &unquoted, ""));
        const size_t length = strcspn(pair, ": ");
        if (is_in_list)
            VEC_PUSH(pool, &specifiers,
                     pool_printf(pool, "%s@%s", pool_copy(pool, pair, length),
                                 pair + length + strspn(pair + length, ": ")));
    }
    return specifiers;
}

/* The specifiers of the runners in `lock`, and of all that they depend on. */
static Strings runner_specifiers(const Merge *merge, json_t *lock) {
    Pool *pool = merge->pool;
    const Strings all = keys_of_both(pool, lock, NULL);
    Strings found = {0};
    Map seen = {0};

    EACH (specifier, all) {
        const bool is_runner = node_is_runner(merge, node_package_name(pool, *specifier));
        if (!is_runner || strstr(*specifier, "@workspace:"))
            continue;
        if (map_add(pool, &seen, *specifier))
            VEC_PUSH(pool, &found, *specifier);
    }

    for (size_t i = 0; i < found.count; i++) {
        const Strings needed = dependencies_of(pool, member_text(lock, found.items[i]));
        EACH (specifier, needed) {
            const char *prefix = pool_printf(pool, "%s@", node_package_name(pool, *specifier));
            if (!map_add(pool, &seen, *specifier))
                continue;
            if (json_object_get(lock, *specifier)) {
                VEC_PUSH(pool, &found, *specifier);
                continue;
            }
            /* A resolution has replaced the specifier, so take every entry of its package. */
            EACH (other, all) {
                if (!starts_with(*other, prefix))
                    continue;
                if (map_add(pool, &seen, *other))
                    VEC_PUSH(pool, &found, *other);
            }
        }
    }
    return found;
}

bool merge_yarn_lock(Merge *merge) {
    Documents documents;
    if (!documents_read(merge, &FORMAT_YARN, &documents))
        return false;

    const Strings pinned = runner_specifiers(merge, documents.pinned);
    const Strings own = keys_of_both(merge->pool, documents.own, NULL);
    bool has_added_runner = false;
    EACH (specifier, own) {
        const bool is_runner = node_is_runner(merge, node_package_name(merge->pool, *specifier));
        if (is_runner && !json_object_get(documents.pinned, *specifier))
            has_added_runner = true;
    }

    EACH (specifier, pinned)
        member_copy(documents.own, *specifier, json_object_get(documents.pinned, *specifier));
    /* Yarn 1 skips the entries that no manifest asks for. Later versions accept only the very text
     * that they would write. */
    const bool is_strict = json_object_get(documents.own, "__metadata") ||
                           json_object_get(documents.pinned, "__metadata");
    if (has_added_runner && (is_strict || merge->is_added))
        return false;
    if (is_strict && !json_equal(documents.own, documents.original))
        return false;
    return documents_write(merge, &documents);
}

void yarn_lock_runners(const Merge *merge, Pool *pool, Map *names) {
    const Strings found = runner_specifiers(merge, FORMAT_YARN.parse(merge->pool, &merge->pinned));
    EACH (specifier, found)
        (void)map_add(pool, names, node_package_name(merge->pool, *specifier));
}
