#include "auditor/baseline_restore.h"

#include "examiner/source/spool.h"
#include "policy/stored.h"

/* The files of one check folder. */
typedef struct {
    Pool *pool;
    const Store *store;
    Spool spool;
    Map parts; /* by digest */
    Map files; /* by path */
} Restoring;

static bool fail_malformed(Error *error) {
    error_set(error, "a stored baseline or check is malformed");
    error->damage = true;
    return false;
}

bool restore_baseline(Pool *pool, const Store *store, const Digest *digest, Baseline *baseline,
                      Error *error) {
    json_t *summary = NULL;
    json_t *policy = NULL;
    Digest intent_digest;
    Digest policy_digest;
    Buf intent;

    if (!store_get_json(pool, store, digest, &summary, error))
        return false;
    if (!json_get_digest(summary, "intent", &intent_digest))
        return fail_malformed(error);
    if (!json_get_digest(summary, "policy", &policy_digest))
        return fail_malformed(error);
    if (!store_get(pool, store, &intent_digest, &intent, error))
        return false;
    if (!store_get_json(pool, store, &policy_digest, &policy, error))
        return false;
    if (stored_baseline(pool, summary, policy, &intent, baseline, error))
        return true;

    /* A policy that needs an extra which this build lacks is not damaged. */
    error->damage = !error->lacks_extra;
    return false;
}

bool restore_has_check(const Store *store, const Check *check) {
    SCOPED_POOL(local);
    return file_exists(store_path(local, store, "objects", &check->label.digest));
}

bool restore_check(Pool *pool, const Store *store, const Baseline *baseline, Check *check,
                   Error *error) {
    SCOPED_POOL(local);
    View *view = POOL_NEW(pool, View);
    json_t *definition = NULL;
    if (!store_get_json(local, store, &check->label.digest, &definition, error))
        return false;
    if (!json_get_digest(definition, "files", &view->digest))
        return fail_malformed(error);
    return stored_check(pool, baseline, definition, view, check, error);
}

static bool read_parts(Pool *pool, const Store *store, const View *view, Digests *parts,
                       Error *error) {
    json_t *list = NULL;
    if (!store_get_json(pool, store, &view->digest, &list, error))
        return false;
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *text = json_string_value(json_array_get(list, i));
        Digest part;
        if (!text || !digest_parse(text, &part))
            return fail_malformed(error);
        VEC_PUSH(pool, parts, part);
    }
    return true;
}

bool restore_listing(Pool *pool, const Store *store, const Check *check, json_t **listing,
                     Error *error) {
    SCOPED_POOL(local);
    Digests parts = {0};

    *listing = json_own(pool, json_build("{}"));
    if (!read_parts(local, store, check->view, &parts, error))
        return false;
    EACH (digest, parts) {
        json_t *part = NULL;
        const char *path = NULL;
        if (!store_get_json(local, store, digest, &part, error))
            return false;
        for (size_t i = 0; i < json_array_size(part); i++) {
            if (!json_get_text(json_array_get(part, i), "path", &path))
                return fail_malformed(error);
            json_put(*listing, path, json_incref(json_array_get(part, i)));
        }
    }
    return true;
}

static bool spool_file(Restoring *restoring, const json_t *value, const char *path,
                       CheckFile *restored, Error *error) {
    Pool *pool = restoring->pool;
    TreeFile *file = POOL_NEW(pool, TreeFile);
    const char *target = NULL;

    *file = (TreeFile){.path = path, .offset = restoring->spool.size};
    *restored = (CheckFile){.tree = restoring->spool.tree, .file = file};
    if (json_get_text(value, "link", &target)) {
        file->kind = FILE_LINK;
        file->target = text_percent_decode(pool, target);
        return spool_add(&restoring->spool, *file, NULL, error);
    }
    file->kind = json_is_true(json_object_get(value, "executable")) ? FILE_EXECUTABLE : FILE_PLAIN;
    if (!json_get_digest(value, "digest", &restored->digest))
        return fail_malformed(error);
    if (!store_size(restoring->store, &restored->digest, &file->size, error))
        return false;
    if (!spool_add(&restoring->spool, *file, NULL, error))
        return false;
    return store_read(restoring->store, &restored->digest, spool_sink(&restoring->spool), error);
}

static bool restore_part(Restoring *restoring, const Digest *digest, Part *part, Error *error) {
    SCOPED_POOL(local);
    Pool *pool = restoring->pool;
    json_t *listing = NULL;

    if (!store_get_json(local, restoring->store, digest, &listing, error))
        return false;
    for (size_t i = 0; i < json_array_size(listing); i++) {
        const json_t *value = json_array_get(listing, i);
        const char *path = NULL;
        if (!json_get_text(value, "path", &path))
            return fail_malformed(error);
        path = text_percent_decode(pool, path);
        CheckFile *file = map_get(&restoring->files, path);
        if (!file) {
            file = POOL_NEW(pool, CheckFile);
            map_put(pool, &restoring->files, path, file);
            if (!spool_file(restoring, value, path, file, error))
                return false;
        }
        VEC_PUSH(pool, &part->files, file);
    }
    part->digest = json_digest(folder_part_json(part));
    /* Hashing the part as it was rebuilt shows that it has exactly the stored files. */
    if (!digest_equal(&part->digest, digest))
        return fail_malformed(error);
    return true;
}

static bool restore_view(Restoring *restoring, Check *check, Error *error) {
    SCOPED_POOL(local);
    Pool *pool = restoring->pool;
    View *view = POOL_NEW(pool, View);
    Digests parts = {0};

    view->digest = check->view->digest;
    if (!read_parts(local, restoring->store, view, &parts, error))
        return false;
    EACH (digest, parts) {
        Part *part = map_get(&restoring->parts, digest->text);
        if (!part) {
            part = POOL_NEW(pool, Part);
            if (!restore_part(restoring, digest, part, error))
                return false;
            map_put(pool, &restoring->parts, part->digest.text, part);
        }
        VEC_PUSH(pool, &view->parts, part);
    }
    check->view = view;
    return true;
}

bool restore_files(Pool *pool, const Store *store, const char *cache, Checks *checks,
                   const bool *chosen, Error *error) {
    static const char *const NAMES[] = {"the stored visible checks", "the stored hidden checks"};
    /* Visible and hidden checks get a tree each, as they have a folder each in a project. */
    for (size_t hidden = 0; hidden < LENGTH(NAMES); hidden++) {
        Restoring restoring = {.pool = pool, .store = store};
        const Tree *tree = NULL;
        if (!spool_start(pool, cache, NAMES[hidden], &restoring.spool, error))
            return false;
        for (size_t i = 0; i < checks->count; i++) {
            if (!chosen[i] || checks->items[i].label.hidden != hidden)
                continue;
            if (!restore_view(&restoring, &checks->items[i], error))
                return false;
        }
        if (!spool_finish(&restoring.spool, &tree, error))
            return false;
    }
    return true;
}
