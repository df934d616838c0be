/* package-lock.json maps each folder, such as "node_modules/a/node_modules/b", to its package. The
 * pinned runners are placed among the builder's packages, and what they need is nested under them
 * wherever the builder has another version. */
#include "base/path.h"
#include "examiner/pinned/defaults.h"
#include "examiner/pinned/merges/node.h"
#include "examiner/pinned/name_list.h"

#include <string.h>

#define MODULES "node_modules/"
enum { LONGEST_FOLDER = 2000, MOST_PLACED = 100000, MOST_ADDED_RUNNERS = 500 };

typedef struct {
    const char *from; /* a folder of the pinned lock */
    const char *to;   /* the folder of the same package in the view */
} Placed;

typedef struct {
    const Merge *merge;
    json_t *own;
    json_t *pinned;
    VEC(Placed) placed;
    Map taken; /* the folders of `placed` in the view */
} Placing;

/* The name of the package in `folder`, or NULL if the folder is the project's own. */
static const char *package_in(const char *folder) {
    const char *name = NULL;
    for (const char *at = strstr(folder, MODULES); at; at = strstr(at + 1, MODULES))
        name = at + strlen(MODULES);
    return name;
}

static const char *nested(Pool *pool, const char *folder, const char *name) {
    return pool_printf(pool, "%s%s" MODULES "%s", folder, *folder ? "/" : "", name);
}

/* Where Node finds `name` from the package in `folder`, or NULL. */
static const char *resolve(Pool *pool, json_t *packages, const char *folder, const char *name) {
    for (;;) {
        const char *candidate = nested(pool, folder, name);
        if (json_object_get(packages, candidate))
            return candidate;
        if (*folder == '\0')
            return NULL;
        const char *slash = strrchr(folder, '/');
        folder = pool_copy(pool, folder, slash ? (size_t)(slash - folder) : 0);
    }
}

/* Ignores the keys that npm works out anew from the whole tree, or that say nothing of what is
 * installed. */
static bool is_same_package(json_t *left, json_t *right) {
    SCOPED_POOL(local);
    const Strings keys = keys_of_both(local, left, right);
    EACH (key, keys)
        if (!name_among(*key, "dev devOptional optional peer license funding deprecated libc") &&
            !json_equal(json_object_get(left, *key), json_object_get(right, *key)))
            return false;
    return left && right;
}

static void place(Placing *placing, const char *from, const char *to) {
    json_t *package = json_object_get(placing->pinned, from);
    if (!map_add(placing->merge->pool, &placing->taken, to))
        return;
    if (!is_same_package(json_object_get(placing->own, to), package))
        member_copy(placing->own, to, package);
    VEC_PUSH(placing->merge->pool, &placing->placed, (Placed){.from = from, .to = to});
}

/* Makes sure that `parent` finds the pinned version of `name` in the view. */
static void place_dependency(Placing *placing, Placed parent, const char *name, bool is_peer) {
    Pool *pool = placing->merge->pool;
    const char *from = resolve(pool, placing->pinned, parent.from, name);
    const char *found = resolve(pool, placing->own, parent.to, name);
    if (!from)
        return;

    /* A peer, such as the compiler, is the project's choice. So is a package of the workspace. */
    json_t *pinned = json_object_get(placing->pinned, from);
    if (found && (is_peer || json_object_get(pinned, "link")))
        return;
    if (!found)
        place(placing, from, nested(pool, "", name));
    else if (is_same_package(json_object_get(placing->own, found), pinned))
        place(placing, from, found);
    else
        place(placing, from, nested(pool, parent.to, name));
}

/* Places the pinned runners, and then all that they depend on. Fails if that grows too large. */
static bool place_runners(Placing *placing) {
    static const char *const NEEDS[] = {"dependencies", "optionalDependencies", "peerDependencies"};
    Pool *pool = placing->merge->pool;
    const Strings folders = keys_of_both(pool, placing->pinned, NULL);
    EACH (folder, folders) {
        const char *name = package_in(*folder);
        const bool is_outermost = name && strstr(*folder, MODULES) + strlen(MODULES) == name;
        if (is_outermost && node_is_runner(placing->merge, name))
            place(placing, *folder, *folder);
    }

    for (size_t i = 0; i < placing->placed.count; i++) {
        const Placed parent = placing->placed.items[i];
        if (strlen(parent.to) > LONGEST_FOLDER || i > MOST_PLACED)
            return false;
        for (size_t kind = 0; kind < LENGTH(NEEDS); kind++) {
            json_t *package = json_object_get(placing->pinned, parent.from);
            const Strings names = keys_of_both(pool, json_object_get(package, NEEDS[kind]), NULL);
            EACH (name, names)
                place_dependency(placing, parent, *name, same(NEEDS[kind], "peerDependencies"));
        }
    }
    return true;
}

static bool has_runner_command(Pool *pool, json_t *package) {
    const Strings commands = keys_of_both(pool, json_object_get(package, "bin"), NULL);
    EACH (command, commands)
        if (name_among(path_name(*command), NODE_RUNNER_COMMANDS))
            return true;
    return false;
}

static bool is_added_runner(const Placing *placing, const char *folder) {
    SCOPED_POOL(pool);
    const char *name = package_in(folder);
    if (!name || !node_is_runner(placing->merge, name) || map_get(&placing->taken, folder))
        return false;

    /* An added runner may stay if an ordinary package needs it, since only that package loads it.
     * But an outermost one with a command could be run in the place of the real runner. */
    const Strings folders = keys_of_both(pool, placing->own, NULL);
    if (has_runner_command(pool, json_object_get(placing->own, folder)) &&
        strstr(folder, MODULES) + strlen(MODULES) == name)
        return true;

    EACH (other, folders) {
        json_t *package = json_object_get(placing->own, *other);
        const char *user = package_in(*other);
        const bool needs_it = json_object_get(json_object_get(package, "dependencies"), name) ||
                              json_object_get(json_object_get(package, "peerDependencies"), name);
        if (user && needs_it && !node_is_runner(placing->merge, user))
            return false;
    }
    return true;
}

static void remove_under(Pool *pool, Placing *placing, const Map *removed) {
    const Strings folders = keys_of_both(pool, placing->own, NULL);
    EACH (folder, folders) {
        const char *above = *folder;
        while (strchr(above, '/') && !same(above, "/") && !map_get(removed, above))
            above = path_parent(pool, above);
        if (map_get(removed, above) && !map_get(&placing->taken, *folder))
            member_copy(placing->own, *folder, NULL);
    }
}

/* Removes each runner that the builder has in another version, with all that is nested under it. */
static void remove_changed_runners(Placing *placing) {
    Pool *pool = placing->merge->pool;
    const Strings folders = keys_of_both(pool, placing->own, NULL);
    Map removed = {0};
    EACH (folder, folders) {
        const char *name = package_in(*folder);
        json_t *earlier = json_object_get(placing->pinned, *folder);
        if (name && earlier && node_is_runner(placing->merge, name) &&
            !is_same_package(json_object_get(placing->own, *folder), earlier))
            (void)map_add(pool, &removed, *folder);
    }
    remove_under(pool, placing, &removed);
}

static bool merge_packages(const Merge *merge, json_t *own, json_t *pinned) {
    static const Setting MANIFEST[] = {{node_dependency, {NODE_DEPENDENCY_KEYS, "*"}}, {0}};
    static const Setting COMMANDS[] = {{setting_pinned, {"bin", NODE_RUNNER_COMMANDS}}, {0}};
    Pool *pool = merge->pool;
    Placing placing = {.merge = merge, .own = own, .pinned = pinned};
    Map removed = {0};
    size_t runners = 0;
    remove_changed_runners(&placing);
    if (!place_runners(&placing))
        return false;

    const Strings folders = keys_of_both(pool, own, NULL);
    EACH (folder, folders) {
        json_t *package = json_object_get(own, *folder);
        const char *name = package_in(*folder);
        if (!json_is_object(package))
            return false;
        /* is_added_runner searches the whole lock for each such runner, so their number is limited.
         */
        if (name && node_is_runner(merge, name) && !map_get(&placing.taken, *folder))
            runners++;
        if (runners > MOST_ADDED_RUNNERS)
            return false;
        if (!name)
            settings_apply(merge, MANIFEST, package, json_object_get(pinned, *folder));
        if (is_added_runner(&placing, *folder))
            (void)map_add(pool, &removed, *folder);
        else if (!merge->plan->may_add_runners && !map_get(&placing.taken, *folder))
            settings_apply(merge, COMMANDS, package, json_object_get(pinned, *folder));
    }
    remove_under(pool, &placing, &removed);
    return true;
}

/* The first version of the lock nests its packages under "dependencies". */
static void flatten(Pool *pool, json_t *holder, const char *folder, json_t *packages) {
    const char *name = NULL;
    json_t *entry = NULL;
    json_object_foreach (json_object_get(holder, "dependencies"), name, entry) {
        const char *below = nested(pool, folder, name);
        json_put(packages, below,
                 json_build("{sO* sO* sO* sO*}", "version", json_object_get(entry, "version"),
                            "resolved", json_object_get(entry, "resolved"), "integrity",
                            json_object_get(entry, "integrity"), "dependencies",
                            json_object_get(entry, "requires")));
        if (strlen(below) <= LONGEST_FOLDER)
            flatten(pool, entry, below, packages);
    }
}

static json_t *packages_of(Pool *pool, json_t *lock) {
    json_t *packages = json_object_get(lock, "packages");
    if (json_is_object(packages))
        return packages;
    packages = json_own(pool, json_build("{}"));
    flatten(pool, lock, "", packages);
    return packages;
}

/* npm reads a folder as a path, so another spelling would stand for the same one. */
static bool has_plain_folders(json_t *packages) {
    const char *folder = NULL;
    json_t *package = NULL;
    json_object_foreach (packages, folder, package) {
        const char *inside = folder;
        if (strlen(folder) > LONGEST_FOLDER)
            return false;
        while (starts_with(inside, "../"))
            inside += strlen("../");
        if (*folder == '\0' || same(inside, ".."))
            continue;
        if (!path_is_plain(inside) || strchr(folder, '\\'))
            return false;
    }
    return true;
}

bool merge_npm_lock(Merge *merge) {
    Documents documents;
    if (!documents_read(merge, &FORMAT_JSON, &documents))
        return false;

    json_t *own = packages_of(merge->pool, documents.own);
    if (!has_plain_folders(own))
        return false;
    if (!merge_packages(merge, own, packages_of(merge->pool, documents.pinned)))
        return false;
    if (json_equal(own, packages_of(merge->pool, documents.original)))
        return merge_keep(merge);

    /* An added lock, or one of the first version, cannot be rewritten. */
    if (merge->is_added || own != json_object_get(documents.own, "packages"))
        return false;

    /* Version 2 of the lock repeats its packages under "dependencies". Version 3 does without. */
    member_copy(documents.own, "dependencies", NULL);
    json_put(documents.own, "lockfileVersion", json_count(3));
    return documents_write(merge, &documents);
}

void npm_lock_runners(const Merge *merge, Pool *pool, Map *names) {
    json_t *lock = FORMAT_JSON.parse(merge->pool, &merge->pinned);
    json_t *packages = packages_of(merge->pool, lock);
    Placing placing = {.merge = merge, .own = packages, .pinned = packages};
    (void)place_runners(&placing);
    EACH (placed, placing.placed)
        (void)map_add(pool, names, package_in(placed->from));
}
