/* Merges pnpm-lock.yaml. Its packages are keyed by name and version, so the pinned runners'
 * packages can stand beside the builder's. */
#include "examiner/pinned/merges/node.h"

#include <string.h>

typedef struct {
    Pool *pool;
    json_t *edges; /* "snapshots"; before version 9, "packages" */
    Strings keys;  /* the keys of `edges` that have been reached */
    Map seen;
} Closure;

static void reach(Closure *closure, const char *name, const char *version) {
    Pool *pool = closure->pool;
    /* An alias has the whole key for its version. */
    const char *const spellings[] = {pool_printf(pool, "%s@%s", name, version),
                                     pool_printf(pool, "/%s@%s", name, version),
                                     pool_printf(pool, "/%s/%s", name, version), version};
    for (size_t i = 0; i < LENGTH(spellings); i++) {
        if (!json_object_get(closure->edges, spellings[i]))
            continue;
        if (map_add(pool, &closure->seen, spellings[i]))
            VEC_PUSH(pool, &closure->keys, spellings[i]);
    }
}

/* Reaches the dependencies of `holder`: all of them if `merge` is NULL, and else only the runners.
 */
static void reach_from(Closure *closure, const Merge *merge, json_t *holder) {
    static const char *const NEEDS[] = {"dependencies", "devDependencies", "optionalDependencies"};
    const char *name = NULL;
    json_t *edge = NULL;
    for (size_t kind = 0; kind < LENGTH(NEEDS); kind++) {
        json_object_foreach (json_object_get(holder, NEEDS[kind]), name, edge) {
            const char *version = json_string_value(edge);
            if (!merge || node_is_runner(merge, name))
                reach(closure, name, version ? version : member_text(edge, "version"));
        }
    }
}

/* The keys of the runners in `lock`, and of all that they depend on. */
static Strings runner_keys(const Merge *merge, json_t *lock) {
    json_t *snapshots = json_object_get(lock, "snapshots");
    Closure closure = {.pool = merge->pool,
                       .edges = snapshots ? snapshots : json_object_get(lock, "packages")};
    const char *folder = NULL;
    json_t *importer = NULL;
    reach_from(&closure, merge, lock);
    json_object_foreach (json_object_get(lock, "importers"), folder, importer)
        reach_from(&closure, merge, importer);
    for (size_t i = 0; i < closure.keys.count; i++)
        reach_from(&closure, NULL, json_object_get(closure.edges, closure.keys.items[i]));
    return closure.keys;
}

static void copy_entry(const Documents *documents, const char *section, const char *key) {
    const json_t *entry = json_object_get(json_object_get(documents->pinned, section), key);
    if (!entry)
        return;
    if (!json_is_object(json_object_get(documents->own, section)))
        json_put(documents->own, section, json_build("{}"));
    member_copy(json_object_get(documents->own, section), key, entry);
}

/* Before version 9, the top of the lock is the one importer of a plain project. */
static const Setting PNPM_LOCK[] = {
    {node_dependency, {NODE_DEPENDENCY_KEYS " specifiers", "*"}},
    {node_dependency, {"importers", "*", NODE_DEPENDENCY_KEYS " specifiers", "*"}},
    {node_dependency, {"catalogs", "*", "*"}},
    {node_override, {"overrides patchedDependencies", "*"}},
    {setting_pinned, {"settings packageExtensionsChecksum pnpmfileChecksum"}},
    {0}};

bool merge_pnpm_lock(Merge *merge) {
    Documents documents;
    if (!documents_read(merge, &FORMAT_YAML, &documents))
        return false;

    const Strings keys = runner_keys(merge, documents.pinned);
    if (merge->plan->may_add_runners)
        return merge_keep(merge);
    if (merge->is_added) {
        if (runner_keys(merge, documents.own).count > 0)
            return false;
        return merge_keep(merge);
    }

    if (!same(member_text(documents.own, "lockfileVersion"),
              member_text(documents.pinned, "lockfileVersion")))
        return false;

    settings_apply(merge, PNPM_LOCK, documents.own, documents.pinned);
    EACH (key, keys) {
        copy_entry(&documents, "snapshots", *key);
        copy_entry(&documents, "packages", *key);
        copy_entry(&documents, "packages", pool_copy(merge->pool, *key, strcspn(*key, "(")));
    }
    return documents_write(merge, &documents);
}

void pnpm_lock_runners(const Merge *merge, Pool *pool, Map *names) {
    const Strings keys = runner_keys(merge, FORMAT_YAML.parse(merge->pool, &merge->pinned));
    EACH (key, keys)
        (void)map_add(pool, names, node_package_name(merge->pool, *key + (**key == '/')));
}
