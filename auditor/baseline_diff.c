#include "auditor/baseline_diff.h"

#include "auditor/baseline_restore.h"
#include "policy/check_json.h"
#include "policy/policy_json.h"

#include <string.h>

typedef struct {
    Pool *pool;
    const Store *store;
    Baseline older;
    const Baseline *newer;
    Map views; /* the pairs of views that were compared already, since checks share their files */
    Changes changes;
} Comparison;

/* Adds the change, unless its two sides are the same. */
static void add_change(Comparison *comparison, Change change) {
    if (!change.was || !change.is || !same(change.was, change.is))
        VEC_PUSH(comparison->pool, &comparison->changes, change);
}

static void compare_promises(Comparison *comparison) {
    const Intent *older = &comparison->older.intent;
    const Intent *newer = &comparison->newer->intent;

    EACH (promise, older->promises) {
        const Promise *now = intent_find(newer, promise->id);
        add_change(comparison,
                   (Change){"promise", promise->id, promise->text, now ? now->text : NULL});
    }
    EACH (promise, newer->promises)
        if (!intent_find(older, promise->id))
            add_change(comparison, (Change){"promise", promise->id, NULL, promise->text});
}

/* The lines of an intent that are neither blank nor part of a promise. A change to them matters,
 * because the builder reads them too. */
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
        if (starts_promise) {
            promise = &intent->promises.items[next];
            next++;
        } else if (*words) {
            const bool continues_promise = promise && words > line && strstr(promise->text, words);
            if (!continues_promise)
                VEC_PUSH(pool, &lines, line);
        }
        at += length + (at[length] == '\n');
    }
    return lines;
}

static void add_lines_missing_from(Comparison *comparison, const char *part, const Strings *lines,
                                   const Strings *others, bool are_new) {
    SCOPED_POOL(local);
    Map known = {0};

    EACH (line, *others)
        (void)map_add(local, &known, *line);
    EACH (line, *lines) {
        if (map_get(&known, *line))
            continue;
        if (are_new)
            add_change(comparison, (Change){.part = part, .name = "line", .is = *line});
        else
            add_change(comparison, (Change){.part = part, .name = "line", .was = *line});
    }
}

static void compare_intents(Comparison *comparison) {
    const Intent *older = &comparison->older.intent;
    const Intent *newer = &comparison->newer->intent;
    const Strings old_prose = prose_of(comparison->pool, older);
    const Strings new_prose = prose_of(comparison->pool, newer);

    compare_promises(comparison);
    add_lines_missing_from(comparison, "intent", &old_prose, &new_prose, false);
    add_lines_missing_from(comparison, "intent", &new_prose, &old_prose, true);
    if (comparison->changes.count == 0)
        add_change(comparison, (Change){"intent", "layout",
                                        pool_printf(comparison->pool, "%s", older->digest.text),
                                        newer->digest.text});
}

/* The digests are shown too, since moving a line can change what it allows. */
static bool compare_contracts(Comparison *comparison, Error *error) {
    Pool *pool = comparison->pool;
    const ContractFile *older = comparison->older.contract;
    const ContractFile *newer = comparison->newer->contract;
    Buf text = buf_new(pool);

    if (older && !store_get(pool, comparison->store, &older->digest, &text, error))
        return false;
    const Strings old_lines = strings_split(pool, text.data, '\n');
    const Strings new_lines = strings_split(pool, newer ? newer->text.data : "", '\n');
    if (older || newer)
        add_change(comparison, (Change){"contract", "text", older ? older->digest.text : NULL,
                                        newer ? newer->digest.text : NULL});
    add_lines_missing_from(comparison, "contract", &old_lines, &new_lines, false);
    add_lines_missing_from(comparison, "contract", &new_lines, &old_lines, true);
    return true;
}

static const char *value_text(Pool *pool, json_t *value) {
    return value ? json_canonical(pool, json_incref(value)).data : NULL;
}

static void compare_values(Comparison *comparison, const char *part, const char *name,
                           json_t *older, json_t *newer) {
    Pool *pool = comparison->pool;
    Strings keys = {0};

    if (!json_is_object(older) || !json_is_object(newer)) {
        add_change(comparison,
                   (Change){part, name, value_text(pool, older), value_text(pool, newer)});
        return;
    }
    for (void *at = json_object_iter(older); at; at = json_object_iter_next(older, at))
        VEC_PUSH(pool, &keys, json_object_iter_key(at));
    for (void *at = json_object_iter(newer); at; at = json_object_iter_next(newer, at))
        if (!json_object_get(older, json_object_iter_key(at)))
            VEC_PUSH(pool, &keys, json_object_iter_key(at));
    strings_sort(&keys);
    EACH (key, keys)
        if (!json_equal(json_object_get(older, *key), json_object_get(newer, *key)))
            compare_values(comparison, part,
                           pool_printf(pool, "%s%s%s", name, *name ? "." : "", *key),
                           json_object_get(older, *key), json_object_get(newer, *key));
}

static const char *describe_file(Pool *pool, const json_t *file) {
    const char *target = NULL;
    Digest digest;

    if (json_get_digest(file, "digest", &digest)) {
        const bool is_executable = json_is_true(json_object_get(file, "executable"));
        return pool_printf(pool, "%s%s", digest.text, is_executable ? ", executable" : "");
    }
    if (!json_get_text(file, "link", &target))
        target = "?";
    return pool_printf(pool, "a link to %s", target);
}

/* Maps each file's path to a description that changes whenever the file does. */
static json_t *describe_files(Pool *pool, json_t *listing) {
    json_t *files = json_own(pool, json_build("{}"));
    for (void *at = json_object_iter(listing); at; at = json_object_iter_next(listing, at)) {
        const char *words = describe_file(pool, json_object_iter_value(at));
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

static bool compare_files(Comparison *comparison, const Check *older, const Check *newer,
                          Error *error) {
    SCOPED_POOL(local);
    Pool *pool = comparison->pool;
    const char *pair =
        pool_printf(pool, "%s %s", older->view->digest.text, newer->view->digest.text);
    const char *first = map_get(&comparison->views, pair);
    char *name = pool_printf(pool, "%s.files", newer->label.id);
    json_t *listing = NULL;

    if (first) {
        add_change(comparison, (Change){"check", name, pool_printf(pool, "the old %s", first),
                                        pool_printf(pool, "the new %s", first)});
        return true;
    }
    map_put(pool, &comparison->views, pair, name);
    if (!restore_listing(local, comparison->store, older, &listing, error))
        return false;
    const size_t count = comparison->changes.count;
    compare_values(comparison, "check", name, describe_files(local, listing),
                   describe_files(local, current_listing(local, newer->view)));
    if (comparison->changes.count == count)
        add_change(comparison, (Change){"check", name, "the same files", "named in another way"});
    return true;
}

/* A check's definition without the parts that are compared separately: its files, its salt, and the
 * policy's sandbox settings. */
static json_t *own_definition(Pool *pool, const Check *check) {
    json_t *definition = json_own(pool, check_definition_json(check, &(SandboxPolicy){0}));
    json_put(definition, "files", json_null());
    json_put(definition, "salt", json_null());
    return definition;
}

/* A check gets a new salt whenever anything else in it changes. So a new salt is shown only if it
 * is the only change, or if the check has gained or lost its salt. */
static void compare_salts(Comparison *comparison, const Check *older, const Check *newer) {
    Check resalted = *newer;
    resalted.salt = older->salt;
    const Digest digest =
        json_digest(check_definition_json(&resalted, &comparison->newer->policy.sandbox));
    const bool is_news =
        !older->salt || !newer->salt || digest_equal(&digest, &older->label.digest);
    const char *name = pool_printf(comparison->pool, "%s.salt", newer->label.id);
    if (is_news && (older->salt || newer->salt))
        add_change(comparison, (Change){"check", name, older->salt ? "the old salt" : NULL,
                                        newer->salt ? "a new salt" : NULL});
}

static const char *summarize_check(Pool *pool, const Check *check) {
    return pool_printf(pool, "%s; covers %s; %s", visibility_name(check->label.hidden),
                       strings_join(pool, &check->label.covers, ", "), check->statement);
}

static bool compare_check(Comparison *comparison, Check *older, const Check *newer, Error *error) {
    SCOPED_POOL(local);
    Pool *pool = comparison->pool;

    if (newer && digest_equal(&older->label.digest, &newer->label.digest))
        return true;
    if (!restore_check(pool, comparison->store, &comparison->older, older, error))
        return false;
    if (!newer) {
        add_change(comparison,
                   (Change){"check", older->label.id, summarize_check(pool, older), NULL});
        return true;
    }
    compare_values(comparison, "check", newer->label.id, own_definition(local, older),
                   own_definition(local, newer));
    compare_salts(comparison, older, newer);
    if (digest_equal(&older->view->digest, &newer->view->digest))
        return true;
    return compare_files(comparison, older, newer, error);
}

static bool compare_checks(Comparison *comparison, Error *error) {
    SCOPED_POOL(local);
    Map old_ids = {0};
    Map new_checks = {0};

    EACH (check, comparison->newer->checks)
        map_put(local, &new_checks, check->label.id, check);
    EACH (check, comparison->older.checks) {
        (void)map_add(local, &old_ids, check->label.id);
        if (!compare_check(comparison, check, map_get(&new_checks, check->label.id), error))
            return false;
    }
    EACH (check, comparison->newer->checks)
        if (!map_get(&old_ids, check->label.id))
            add_change(comparison, (Change){"check", check->label.id, NULL,
                                            summarize_check(comparison->pool, check)});
    return true;
}

/* The policy with its risk classes and probes keyed by name, so that one changed setting shows as
 * one change. Each gets its place in the list as a member, since the order counts too. */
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
    Comparison comparison = {.pool = pool, .store = store, .newer = current};
    if (!restore_baseline(pool, store, stored, &comparison.older, error))
        return false;
    compare_intents(&comparison);
    if (!compare_checks(&comparison, error))
        return false;
    if (!compare_contracts(&comparison, error))
        return false;
    compare_values(&comparison, "policy", "", policy_to_compare(pool, &comparison.older.policy),
                   policy_to_compare(pool, &current->policy));
    if (comparison.changes.count == 0)
        add_change(&comparison, (Change){"check", "order", pool_printf(pool, "%s", stored->text),
                                         current->digest.text});
    *changes = comparison.changes;
    return true;
}
