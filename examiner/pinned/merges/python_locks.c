/* uv.lock and poetry.lock: each lists its packages by name, under "package". */
#include "examiner/pinned/merges/requirements.h"
#include "examiner/pinned/merges/settings.h"

/* From each name to the list of its packages. A lock can hold several versions. */
static json_t *by_name(const Merge *merge, json_t *lock) {
    json_t *names = json_own(merge->pool, json_build("{}"));
    json_t *package = NULL;
    size_t i = 0;
    json_array_foreach (json_object_get(lock, "package"), i, package) {
        const char *name = requirement_name(merge->pool, member_text(package, "name"));
        if (!json_object_get(names, name))
            json_put(names, name, json_build("[]"));
        json_push(json_object_get(names, name), json_incref(package));
    }
    return names;
}

/* Whether these are packages of the project itself, to which a plug-in's dependencies can lead
 * back. */
static bool is_member(const json_t *packages) {
    const json_t *source = json_object_get(json_array_get(packages, 0), "source");
    return json_object_get(source, "editable") || json_object_get(source, "virtual");
}

/* uv lists dependencies as {name = ...}; Poetry has their names as keys. */
static Strings dependencies_of(Pool *pool, json_t *packages) {
    Strings names = {0};
    for (size_t i = 0; i < json_array_size(packages); i++) {
        json_t *needed = json_object_get(json_array_get(packages, i), "dependencies");
        const Strings keys = keys_of_both(pool, needed, NULL);
        EACH (key, keys)
            VEC_PUSH(pool, &names, requirement_name(pool, *key));
        for (size_t j = 0; j < json_array_size(needed); j++)
            VEC_PUSH(pool, &names, member_text(json_array_get(needed, j), "name"));
    }
    return names;
}

/* The names of the runners and plug-ins in either lock, and of what the pinned ones need. */
static Strings runner_names(const Merge *merge, json_t *own, json_t *pinned) {
    Pool *pool = merge->pool;
    const Strings all = keys_of_both(pool, own, pinned);
    Strings names = {0};
    Map seen = {0};

    EACH (name, all) {
        if (!requirement_is_setting(merge, *name) || is_member(json_object_get(pinned, *name)))
            continue;
        if (map_add(pool, &seen, *name))
            VEC_PUSH(pool, &names, *name);
    }

    for (size_t i = 0; i < names.count; i++) {
        const Strings needed = dependencies_of(pool, json_object_get(pinned, names.items[i]));
        EACH (name, needed) {
            const json_t *packages = json_object_get(pinned, *name);
            if (!packages || is_member(packages))
                continue;
            if (map_add(pool, &seen, *name))
                VEC_PUSH(pool, &names, *name);
        }
    }
    return names;
}

static bool is_same_poetry_package(const json_t *own, const json_t *pinned) {
    static const char *const IDENTITY[] = {"version", "source", "files", "dependencies"};
    for (size_t i = 0; i < LENGTH(IDENTITY); i++) {
        const json_t *is = json_object_get(own, IDENTITY[i]);
        const json_t *was = json_object_get(pinned, IDENTITY[i]);
        /* json_equal is false for two absent values. */
        if (is != was && !json_equal(is, was))
            return false;
    }
    return true;
}

/* Poetry's lock holds a digest of the manifest, so it cannot be merged. It is kept only if its
 * runners are the pinned ones. */
bool merge_poetry_lock(Merge *merge) {
    Documents documents;
    if (!documents_read(merge, &FORMAT_TOML, &documents))
        return false;

    json_t *own = by_name(merge, documents.own);
    json_t *pinned = by_name(merge, documents.pinned);
    const Strings names = runner_names(merge, own, pinned);
    EACH (name, names) {
        const json_t *left = json_object_get(own, *name);
        const json_t *right = json_object_get(pinned, *name);
        if (json_array_size(left) != json_array_size(right))
            return false;
        for (size_t i = 0; i < json_array_size(left); i++)
            if (!is_same_poetry_package(json_array_get(left, i), json_array_get(right, i)))
                return false;
    }
    return merge_keep(merge);
}

static bool leads_to_runner(const Merge *merge, json_t *edge) {
    return requirement_is_setting(merge, member_text(edge, "name"));
}

static json_t *runner_edges(const Merge *merge, const char *key, json_t *own, json_t *pinned) {
    (void)key;
    return setting_items(merge, own, pinned, leads_to_runner);
}

static const Setting UV_EDGES[] = {{runner_edges, {"dependencies"}},
                                   {runner_edges, {"optional-dependencies dev-dependencies", "*"}},
                                   {runner_edges, {"metadata", "requires-dist"}},
                                   {runner_edges, {"metadata", "requires-dev", "*"}},
                                   {0}};

static const Setting UV_MANIFEST[] = {
    {runner_edges, {"manifest", "requirements constraints overrides"}},
    {runner_edges, {"manifest", "dependency-groups", "*"}},
    {0}};

bool merge_uv_lock(Merge *merge) {
    Documents documents;
    if (!documents_read(merge, &FORMAT_TOML, &documents))
        return false;

    json_t *own = by_name(merge, documents.own);
    json_t *pinned = by_name(merge, documents.pinned);
    const Strings runners = runner_names(merge, own, pinned);
    EACH (name, runners) {
        const json_t *is = json_object_get(own, *name);
        const json_t *was = json_object_get(pinned, *name);
        /* Where a lock has several versions, other entries name the one that they need. */
        const bool is_forked = json_array_size(is) > 1 || json_array_size(was) > 1;
        if (is_forked && is && was && !json_equal(is, was))
            return false;
        member_copy(own, *name, was);
    }

    json_t *packages = json_own(merge->pool, json_build("[]"));
    const char *name = NULL;
    json_t *versions = NULL;
    json_object_foreach (own, name, versions) {
        for (size_t i = 0; i < json_array_size(versions); i++) {
            json_t *package = json_array_get(versions, i);
            const json_t *earlier = json_object_get(pinned, name);
            if (!json_is_object(package))
                return false;
            if (!json_equal(versions, earlier))
                settings_apply(merge, UV_EDGES, package, json_array_get(earlier, i));
            json_push(packages, json_incref(package));
        }
    }

    if (json_array_size(packages) > 0 || json_object_get(documents.own, "package"))
        json_put(documents.own, "package", json_incref(packages));
    settings_apply(merge, UV_MANIFEST, documents.own, documents.pinned);

    /* uv reads this as an older name for "package". */
    if (json_object_get(documents.own, "distribution"))
        return false;
    if (merge->is_added && !json_equal(documents.own, documents.original))
        return false;
    return documents_write(merge, &documents);
}
