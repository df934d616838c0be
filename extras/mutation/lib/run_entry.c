#include "extras/mutation/lib/run_entry.h"

#include "base/text.h"

#include <inttypes.h>

/* An empty list is left out. */
static void put_digests(json_t *object, const char *key, const Digests *digests) {
    if (digests->count == 0)
        return;
    json_t *list = json_build("[]");
    EACH (digest, *digests)
        json_push(list, json_string(digest->text));
    json_put(object, key, list);
}

static bool digests_read(Pool *pool, const json_t *list, Digests *digests) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *text = json_string_value(json_array_get(list, i));
        Digest digest;
        if (!text)
            return false;
        if (!digest_parse(text, &digest))
            return false;
        VEC_PUSH(pool, digests, digest);
    }
    return true;
}

json_t *mutation_run_json(const MutationRun *run) {
    json_t *object = json_build("{}");
    json_put(object, "snapshot", json_string(run->snapshot.text));
    json_put(object, "baseline", json_string(run->baseline.text));
    json_put(object, "seed", json_count(run->seed));
    json_put(object, "possible", json_count(run->possible));
    json_put(object, "mutants", json_count(run->mutants));
    json_put(object, "killed", json_count(run->killed));
    json_put(object, "whole", json_boolean(run->is_whole));
    json_put(object, "details", json_string(run->details.text));
    put_digests(object, "bundles", &run->bundles);
    put_digests(object, "runners", &run->runners);
    return object;
}

bool mutation_run_read(Pool *pool, const Entry *entry, MutationRun *run) {
    const json_t *data = entry->data;
    *run = (MutationRun){.stamp = stamp_of(entry),
                         .is_whole = json_is_true(json_object_get(data, "whole"))};
    if (!digests_read(pool, json_object_get(data, "bundles"), &run->bundles))
        return false;
    if (!digests_read(pool, json_object_get(data, "runners"), &run->runners))
        return false;
    if (!json_get_digest(data, "snapshot", &run->snapshot))
        return false;
    if (!json_get_digest(data, "baseline", &run->baseline))
        return false;
    if (!json_get_count(data, "seed", &run->seed))
        return false;
    if (!json_get_count(data, "possible", &run->possible))
        return false;
    if (!json_get_count(data, "mutants", &run->mutants))
        return false;
    if (!json_get_count(data, "killed", &run->killed))
        return false;
    if (!json_get_digest(data, "details", &run->details))
        return false;
    return run->killed <= run->mutants;
}

uint64_t mutation_score(const MutationRun *run) {
    if (run->mutants == 0)
        return 0;
    return run->killed * 100 / run->mutants;
}

const char *score_text(Pool *pool, const MutationRun *run) {
    if (run->mutants == 0)
        return "none, since there was no mutant that builds";
    return pool_printf(pool, "%" PRIu64 "%%, with %" PRIu64 " of %s killed", mutation_score(run),
                       run->killed, text_count(pool, run->mutants, "mutant"));
}

json_t *score_json(const MutationRun *run) {
    json_t *object = json_build("{}");
    json_put(object, "entry", json_count(run->stamp.seq));
    json_put(object, "score", run->mutants > 0 ? json_count(mutation_score(run)) : json_null());
    json_put(object, "killed", json_count(run->killed));
    json_put(object, "survived", json_count(run->mutants - run->killed));
    json_put(object, "possible", json_count(run->possible));
    return object;
}
