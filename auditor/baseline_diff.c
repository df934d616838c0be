#include "auditor/baseline_diff.h"

#include "auditor/baseline_restore.h"

#include <string.h>

typedef struct {
    Pool *pool;
    const Store *store;
    Baseline old;
    const Baseline *new;
    Map views; /* the pairs that were compared, since checks share their files */
    Changes changes;
} Comparison;

static void note(Comparison *comparison, Change change) {
    if (!change.was || !change.is || !same(change.was, change.is))
        VEC_PUSH(comparison->pool, &comparison->changes, change);
}

static void compare_promises(Comparison *comparison) {
    const Intent *old = &comparison->old.intent;
    const Intent *new = &comparison->new->intent;
    EACH (promise, old->promises) {
        const Promise *now = intent_find(new, promise->id);
        note(comparison, (Change){"promise", promise->id, promise->text, now ? now->text : NULL});
    }
    EACH (promise, new->promises)
        if (!intent_find(old, promise->id))
            note(comparison, (Change){"promise", promise->id, NULL, promise->text});
}

/* The lines that are not blank, and no part of a promise. The builder reads these too. */
static Strings prose_of(Pool *pool, const Intent *intent) {
    const Promise *promise = NULL;
    Strings lines = {0};
    size_t next = 0;
    size_t number = 1;
    for (const char *at = intent->text.data; *at; number++) {
        const size_t length = strcspn(at, "\n");
        const char *line = pool_copy(pool, at, length);
        const char *words = line + strspn(line, " \t");
        const bool starts_promise =
            next < intent->promises.count && intent->promises.items[next].line == number;
        promise = starts_promise ? &intent->promises.items[next++] : promise;
        if (*words && !starts_promise && !(promise && words > line && strstr(promise->text, words)))
            VEC_PUSH(pool, &lines, line);
        at += length + (at[length] == '\n');
    }
    return lines;
}

static void note_lines(Comparison *comparison, const char *part, const Strings *lines,
                       const Strings *others, bool are_new) {
    SCOPED_POOL(local);
    Map known = {0};
    EACH (line, *others)
        (void)map_add(local, &known, *line);
    EACH (line, *lines)
        if (!map_get(&known, *line))
            note(comparison,
                 (Change){part, "line", are_new ? NULL : *line, are_new ? *line : NULL});
}

static void compare_intents(Comparison *comparison) {
    const Intent *old = &comparison->old.intent;
    const Intent *new = &comparison->new->intent;
    const Strings old_prose = prose_of(comparison->pool, old);
    const Strings new_prose = prose_of(comparison->pool, new);
    compare_promises(comparison);
    note_lines(comparison, "intent", &old_prose, &new_prose, false);
    note_lines(comparison, "intent", &new_prose, &old_prose, true);
    if (comparison->changes.count == 0)
        note(comparison,
             (Change){"intent", "layout", pool_printf(comparison->pool, "%s", old->digest.text),
                      new->digest.text});
}

/* The digests are shown too, since moving a line can change what it allows. */
static bool compare_contracts(Comparison *comparison, Error *error) {
    Pool *pool = comparison->pool;
    const Contract *old = comparison->old.contract;
    const Contract *new = comparison->new->contract;
    Buf text = buf_new(pool);
    if (old && !store_get(pool, comparison->store, &old->digest, &text, error))
        return false;
    const Strings old_lines = strings_split(pool, text.data, '\n');
    const Strings new_lines = strings_split(pool, new ? new->text.data : "", '\n');
    if (old || new)
        note(comparison, (Change){"contract", "text", old ? old->digest.text : NULL,
                                  new ? new->digest.text : NULL});
    note_lines(comparison, "contract", &old_lines, &new_lines, false);
    note_lines(comparison, "contract", &new_lines, &old_lines, true);
    return true;
}

static const char *spell(Pool *pool, json_t *value) {
    return value ? json_canonical(pool, json_incref(value)).data : NULL;
}

static void compare_values(Comparison *comparison, const char *part, const char *name, json_t *old,
                           json_t *new) {
    Pool *pool = comparison->pool;
    Strings keys = {0};
    if (!json_is_object(old) || !json_is_object(new)) {
        note(comparison, (Change){part, name, spell(pool, old), spell(pool, new)});
        return;
    }
    for (void *at = json_object_iter(old); at; at = json_object_iter_next(old, at))
        VEC_PUSH(pool, &keys, json_object_iter_key(at));
    for (void *at = json_object_iter(new); at; at = json_object_iter_next(new, at))
        if (!json_object_get(old, json_object_iter_key(at)))
            VEC_PUSH(pool, &keys, json_object_iter_key(at));
    strings_sort(&keys);
    EACH (key, keys)
        if (!json_equal(json_object_get(old, *key), json_object_get(new, *key)))
            compare_values(comparison, part,
                           pool_printf(pool, "%s%s%s", name, *name ? "." : "", *key),
                           json_object_get(old, *key), json_object_get(new, *key));
}

/* Each file by its path, with a few words that differ whenever it does. */
static json_t *described(Pool *pool, json_t *listing) {
    json_t *files = json_own(pool, json_build("{}"));
    for (void *at = json_object_iter(listing); at; at = json_object_iter_next(listing, at)) {
        const json_t *file = json_object_iter_value(at);
        const char *target = "";
        Digest digest;
        const bool is_executable = json_is_true(json_object_get(file, "executable"));
        const char *words =
            json_get_digest(file, "digest", &digest)
                ? pool_printf(pool, "%s%s", digest.text, is_executable ? ", executable" : "")
                : pool_printf(pool, "a link to %s",
                              json_get_text(file, "link", &target) ? target : "?");
        json_put(files, json_object_iter_key(at), json_string(words));
    }
    return files;
}

static json_t *current_listing(Pool *pool, const View *view) {
    json_t *listing = json_own(pool, json_build("{}"));
    EACH (part, view->parts) {
        const json_t *files = json_own(pool, folder_part_json(*part));
        for (size_t i = 0; i < json_array_size(files); i++) {
            json_t *file = json_array_get(files, i);
            json_put(listing, json_string_value(json_object_get(file, "path")), json_incref(file));
        }
    }
    return listing;
}

static bool compare_files(Comparison *comparison, const Check *old, const Check *new,
                          Error *error) {
    SCOPED_POOL(local);
    Pool *pool = comparison->pool;
    const char *pair = pool_printf(pool, "%s %s", old->view->digest.text, new->view->digest.text);
    const char *first = map_get(&comparison->views, pair);
    char *name = pool_printf(pool, "%s.files", new->label.id);
    json_t *listing = NULL;
    if (first) {
        note(comparison, (Change){"check", name, pool_printf(pool, "the old %s", first),
                                  pool_printf(pool, "the new %s", first)});
        return true;
    }
    map_put(pool, &comparison->views, pair, name);
    if (!restore_listing(local, comparison->store, old, &listing, error))
        return false;
    const size_t count = comparison->changes.count;
    compare_values(comparison, "check", name, described(local, listing),
                   described(local, current_listing(local, new->view)));
    if (comparison->changes.count == count)
        note(comparison, (Change){"check", name, "the same files", "named in another way"});
    return true;
}

/* Without what is shown elsewhere: its files, its salt, and the policy's part in it. */
static json_t *own_definition(Pool *pool, const Check *check) {
    json_t *definition = json_own(pool, check_definition_json(check, &(SandboxPolicy){0}));
    json_put(definition, "files", json_null());
    json_put(definition, "salt", json_null());
    return definition;
}

/* A check's salt changes with all else in it, so it is news only where nothing else is. */
static void compare_salts(Comparison *comparison, const Check *old, const Check *new) {
    Check resalted = *new;
    resalted.salt = old->salt;
    const Digest digest =
        json_digest(check_definition_json(&resalted, &comparison->new->policy.sandbox));
    const bool is_news = !old->salt || !new->salt || digest_equal(&digest, &old->label.digest);
    const char *name = pool_printf(comparison->pool, "%s.salt", new->label.id);
    if (is_news && (old->salt || new->salt))
        note(comparison, (Change){"check", name, old->salt ? "the old salt" : NULL,
                                  new->salt ? "a new salt" : NULL});
}

static const char *outline(Pool *pool, const Check *check) {
    return pool_printf(pool, "%s; covers %s; %s", visibility_name(check->label.hidden),
                       strings_join(pool, &check->label.covers, ", "), check->statement);
}

static bool compare_check(Comparison *comparison, Check *old, const Check *new, Error *error) {
    SCOPED_POOL(local);
    Pool *pool = comparison->pool;
    if (new &&digest_equal(&old->label.digest, &new->label.digest))
        return true;
    if (!restore_check(pool, comparison->store, &comparison->old, old, error))
        return false;
    if (!new) {
        note(comparison, (Change){"check", old->label.id, outline(pool, old), NULL});
        return true;
    }
    compare_values(comparison, "check", new->label.id, own_definition(local, old),
                   own_definition(local, new));
    compare_salts(comparison, old, new);
    return digest_equal(&old->view->digest, &new->view->digest) ||
           compare_files(comparison, old, new, error);
}

static bool compare_checks(Comparison *comparison, Error *error) {
    SCOPED_POOL(local);
    Map old_ids = {0};
    Map new_checks = {0};
    EACH (check, comparison->new->checks)
        map_put(local, &new_checks, check->label.id, check);
    EACH (check, comparison->old.checks) {
        (void)map_add(local, &old_ids, check->label.id);
        if (!compare_check(comparison, check, map_get(&new_checks, check->label.id), error))
            return false;
    }
    EACH (check, comparison->new->checks)
        if (!map_get(&old_ids, check->label.id))
            note(comparison,
                 (Change){"check", check->label.id, NULL, outline(comparison->pool, check)});
    return true;
}

/* By their names, so that one changed setting shows as that. The order of classes counts too. */
static json_t *policy_to_compare(Pool *pool, const Policy *policy) {
    static const char *const LISTS[][2] = {{"risk", "name"}, {"probes", "id"}};
    json_t *value = json_own(pool, policy_json(policy));
    for (size_t i = 0; i < LENGTH(LISTS); i++) {
        const json_t *list = json_object_get(value, LISTS[i][0]);
        json_t *named = json_build("{}");
        for (size_t place = 0; place < json_array_size(list); place++) {
            json_t *item = json_array_get(list, place);
            json_put(item, "place", json_count(place + 1));
            json_put(named, json_string_value(json_object_get(item, LISTS[i][1])),
                     json_incref(item));
        }
        json_put(value, LISTS[i][0], named);
    }
    return value;
}

bool baseline_diff_since(Pool *pool, const Store *store, const Digest *stored,
                         const Baseline *current, Changes *changes, Error *error) {
    Comparison comparison = {.pool = pool, .store = store, .new = current};
    if (!restore_baseline(pool, store, stored, &comparison.old, error))
        return false;
    compare_intents(&comparison);
    if (!compare_checks(&comparison, error) || !compare_contracts(&comparison, error))
        return false;
    compare_values(&comparison, "policy", "", policy_to_compare(pool, &comparison.old.policy),
                   policy_to_compare(pool, &current->policy));
    if (comparison.changes.count == 0)
        note(&comparison, (Change){"check", "order", pool_printf(pool, "%s", stored->text),
                                   current->digest.text});
    *changes = comparison.changes;
    return true;
}
