#include "extras/mutation/program/shard_result.h"

#include "base/text.h"

json_t *share_json(const Mutation *mutation) {
    json_t *mutants = json_build("[]");
    EACH (mutant, mutation->mutants) {
        json_t *value = mutant_json(mutant);
        json_put(value, "offset", json_count(mutant->edit.offset));
        json_push(mutants, value);
    }
    return json_build("{ss so so so sb so so}", "draw", mutation->draw.text, "seed",
                      json_count(mutation->record.seed), "possible",
                      json_count(mutation->record.possible), "files", json_count(mutation->files),
                      "whole", mutation->record.is_whole, "left_out",
                      json_strings(&mutation->touchy), "mutants", mutants);
}

typedef struct {
    Pool *pool;
    Map files;  /* one TreeFile for each path, as in a run */
    Map checks; /* by ID */
    Mutation *mutation;
} Joining;

static const TreeFile *file_at(Joining *joining, const char *encoded) {
    const TreeFile *known = map_get(&joining->files, encoded);
    if (known)
        return known;
    TreeFile *file = pool_alloc(joining->pool, 1, sizeof(TreeFile));
    file->path = text_percent_decode(joining->pool, encoded);
    map_put(joining->pool, &joining->files, encoded, file);
    return file;
}

static bool add_mutant(Joining *joining, const json_t *value) {
    const char *path = NULL;
    const char *killer = json_string_value(json_object_get(value, "check"));
    const char *why = json_string_value(json_object_get(value, "cause"));
    const int kind = term_find(EDIT_KIND_NAMES, json_string_value(json_object_get(value, "kind")));
    const int result = term_find(FATE_NAMES, json_string_value(json_object_get(value, "fate")));
    const int cause = why ? term_find(CAUSE_NAMES, why) : CAUSE_NONE;
    uint64_t line = 0;
    uint64_t offset = 0;
    Mutant mutant = {.killer = killer ? map_get(&joining->checks, killer) : NULL};
    if (kind < 0 || result <= FATE_UNTRIED || cause < 0 ||
        (result == FATE_KILLED) != (mutant.killer != NULL) ||
        !json_get_text(value, "path", &path) || !json_get_count(value, "line", &line) ||
        !json_get_count(value, "offset", &offset) ||
        !json_get_text(value, "before", &mutant.before) ||
        !json_get_text(value, "after", &mutant.after))
        return false;
    mutant.file = file_at(joining, path);
    mutant.edit = (Edit){.kind = (EditKind)kind, .offset = offset};
    mutant.line = line;
    mutant.result = (MutantResult)result;
    mutant.cause = (Cause)cause;
    VEC_PUSH(joining->pool, &joining->mutation->mutants, mutant);
    joining->mutation->record.mutants += result != FATE_UNBUILT;
    joining->mutation->record.killed += result == FATE_KILLED;
    return mutant.file->path != NULL;
}

static bool add_share(Joining *joining, const json_t *work) {
    Mutation *mutation = joining->mutation;
    const json_t *mutants = json_object_get(work, "mutants");
    const json_t *touchy = json_object_get(work, "left_out");
    uint64_t files = 0;
    for (size_t i = 0; i < json_array_size(mutants); i++)
        if (!add_mutant(joining, json_array_get(mutants, i)))
            return false;
    for (size_t i = 0; i < json_array_size(touchy); i++) {
        const char *id = json_string_value(json_array_get(touchy, i));
        if (id && !strings_has(&mutation->touchy, id))
            VEC_PUSH(joining->pool, &mutation->touchy, id);
    }
    mutation->record.is_whole &= json_is_true(json_object_get(work, "whole"));
    const bool is_read = json_get_digest(work, "draw", &mutation->draw) &&
                         json_get_count(work, "seed", &mutation->record.seed) &&
                         json_get_count(work, "possible", &mutation->record.possible) &&
                         json_get_count(work, "files", &files);
    mutation->files = files;
    return is_read;
}

bool shares_join(Pool *pool, const Bundle *bundles, size_t count, const Baseline *baseline,
                 Mutation *mutation, Error *error) {
    Joining joining = {.pool = pool, .mutation = mutation};
    *mutation = (Mutation){
        .has_passed = true,
        .record = {.snapshot = bundles->snapshot, .baseline = baseline->digest, .is_whole = true}};
    EACH (check, baseline->checks)
        map_put(pool, &joining.checks, check->label.id, check);
    for (const Bundle *bundle = bundles; bundle < bundles + count; bundle++) {
        const Digest draw = mutation->draw;
        if (!add_share(&joining, bundle->work))
            return FAIL(error, "the bundle %s is malformed", bundle->file);
        if (bundle->shard.count != count)
            return FAIL(error, "a score needs one bundle of each shard, and no more");
        if (bundle > bundles && !digest_equal(&draw, &mutation->draw))
            return FAIL(error,
                        "the bundles %s and %s were made with different --max, --paths or --seed",
                        bundles->file, bundle->file);
        digests_add(pool, &mutation->record.bundles, &bundle->origin.bundle);
        digests_add(pool, &mutation->record.runners, &bundle->origin.runner);
    }
    mutants_sort(&mutation->mutants);
    return true;
}
