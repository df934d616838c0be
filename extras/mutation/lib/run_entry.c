#include "extras/mutation/lib/run_entry.h"

#include "base/text.h"

#include <inttypes.h>

static json_t *digests_json(const Digests *digests) {
    json_t *list = digests->count > 0 ? json_build("[]") : NULL;
    EACH (digest, *digests)
        json_push(list, json_string(digest->text));
    return list;
}

static bool digests_read(Pool *pool, const json_t *list, Digests *digests) {
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *text = json_string_value(json_array_get(list, i));
        Digest digest;
        if (!text || !digest_parse(text, &digest))
            return false;
        VEC_PUSH(pool, digests, digest);
    }
    return true;
}

json_t *mutation_run_json(const MutationRun *run) {
    return json_build("{ss ss so so so so sb ss so* so*}", "snapshot", run->snapshot.text,
                      "baseline", run->baseline.text, "seed", json_count(run->seed), "possible",
                      json_count(run->possible), "mutants", json_count(run->mutants), "killed",
                      json_count(run->killed), "whole", run->is_whole, "details", run->details.text,
                      "bundles", digests_json(&run->bundles), "runners",
                      digests_json(&run->runners));
}

bool mutation_run_read(Pool *pool, const Entry *entry, MutationRun *run) {
    const json_t *data = entry->data;
    *run = (MutationRun){.stamp = stamp_of(entry),
                         .is_whole = json_is_true(json_object_get(data, "whole"))};
    return digests_read(pool, json_object_get(data, "bundles"), &run->bundles) &&
           digests_read(pool, json_object_get(data, "runners"), &run->runners) &&
           json_get_digest(data, "snapshot", &run->snapshot) &&
           json_get_digest(data, "baseline", &run->baseline) &&
           json_get_count(data, "seed", &run->seed) &&
           json_get_count(data, "possible", &run->possible) &&
           json_get_count(data, "mutants", &run->mutants) &&
           json_get_count(data, "killed", &run->killed) &&
           json_get_digest(data, "details", &run->details) && run->killed <= run->mutants;
}

uint64_t mutation_score(const MutationRun *run) {
    return run->mutants > 0 ? run->killed * 100 / run->mutants : 0;
}

const char *score_text(Pool *pool, const MutationRun *run) {
    if (run->mutants == 0)
        return "none, since there was no mutant that builds";
    return pool_printf(pool, "%" PRIu64 "%%, with %" PRIu64 " of %s killed", mutation_score(run),
                       run->killed, text_count(pool, run->mutants, "mutant"));
}

json_t *score_json(const MutationRun *run) {
    return json_build("{so so so so so}", "entry", json_count(run->stamp.seq), "score",
                      run->mutants > 0 ? json_count(mutation_score(run)) : json_null(), "killed",
                      json_count(run->killed), "survived", json_count(run->mutants - run->killed),
                      "possible", json_count(run->possible));
}
