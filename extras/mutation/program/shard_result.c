#include "extras/mutation/program/shard_result.h"

#include "base/text.h"

json_t *shard_result_json(const Mutation *mutation) {
    json_t *mutants = json_build("[]");
    EACH (mutant, mutation->mutants) {
        json_t *value = mutant_json(mutant);
        json_put(value, "offset", json_count(mutant->edit.offset));
        json_push(mutants, value);
    }

    json_t *object = json_build("{}");
    json_put(object, "draw", json_string(mutation->draw.text));
    json_put(object, "seed", json_count(mutation->record.seed));
    json_put(object, "possible", json_count(mutation->record.possible));
    json_put(object, "files", json_count(mutation->files));
    json_put(object, "whole", json_boolean(mutation->record.is_whole));
    json_put(object, "left_out", json_strings(&mutation->left_out));
    json_put(object, "mutants", mutants);
    return object;
}

typedef struct {
    Pool *pool;
    Map files;  /* one TreeFile for each path, as in a run */
    Map checks; /* by ID */
    Mutation *mutation;
} Merge;

static const TreeFile *file_at(Merge *merge, const char *encoded) {
    const TreeFile *known = map_get(&merge->files, encoded);
    if (known)
        return known;
    TreeFile *file = pool_alloc(merge->pool, 1, sizeof(TreeFile));
    file->path = text_percent_decode(merge->pool, encoded);
    map_put(merge->pool, &merge->files, encoded, file);
    return file;
}

static bool add_mutant(Merge *merge, const json_t *value) {
    const char *path = NULL;
    const char *killer = json_string_value(json_object_get(value, "check"));
    const char *why = json_string_value(json_object_get(value, "cause"));
    const int kind = term_find(EDIT_KIND_NAMES, json_string_value(json_object_get(value, "kind")));
    const int result =
        term_find(MUTANT_RESULT_NAMES, json_string_value(json_object_get(value, "fate")));
    const int cause = why ? term_find(CAUSE_NAMES, why) : CAUSE_NONE;
    uint64_t line = 0;
    uint64_t offset = 0;
    Mutant mutant = {.killer = killer ? map_get(&merge->checks, killer) : NULL};
    if (kind < 0 || result <= MUTANT_UNTRIED || cause < 0)
        return false;
    if ((result == MUTANT_KILLED) != (mutant.killer != NULL))
        return false;
    if (!json_get_text(value, "path", &path))
        return false;
    if (!json_get_count(value, "line", &line))
        return false;
    if (!json_get_count(value, "offset", &offset))
        return false;
    if (!json_get_text(value, "before", &mutant.before))
        return false;
    if (!json_get_text(value, "after", &mutant.after))
        return false;
    mutant.file = file_at(merge, path);
    mutant.edit = (Edit){.kind = (EditKind)kind, .offset = offset};
    mutant.line = line;
    mutant.result = (MutantResult)result;
    mutant.cause = (Cause)cause;
    VEC_PUSH(merge->pool, &merge->mutation->mutants, mutant);
    merge->mutation->record.mutants += result != MUTANT_UNBUILT;
    merge->mutation->record.killed += result == MUTANT_KILLED;
    return mutant.file->path != NULL;
}

static bool add_shard_result(Merge *merge, const json_t *work) {
    Mutation *mutation = merge->mutation;
    const json_t *mutants = json_object_get(work, "mutants");
    const json_t *left_out = json_object_get(work, "left_out");
    uint64_t files = 0;
    for (size_t i = 0; i < json_array_size(mutants); i++)
        if (!add_mutant(merge, json_array_get(mutants, i)))
            return false;
    for (size_t i = 0; i < json_array_size(left_out); i++) {
        const char *id = json_string_value(json_array_get(left_out, i));
        if (id && !strings_has(&mutation->left_out, id))
            VEC_PUSH(merge->pool, &mutation->left_out, id);
    }
    mutation->record.is_whole &= json_is_true(json_object_get(work, "whole"));
    if (!json_get_digest(work, "draw", &mutation->draw))
        return false;
    if (!json_get_count(work, "seed", &mutation->record.seed))
        return false;
    if (!json_get_count(work, "possible", &mutation->record.possible))
        return false;
    if (!json_get_count(work, "files", &files))
        return false;
    mutation->files = files;
    return true;
}

bool shard_results_join(Pool *pool, const Bundle *bundles, size_t count, const Baseline *baseline,
                        Mutation *mutation, Error *error) {
    Merge merge = {.pool = pool, .mutation = mutation};
    *mutation = (Mutation){
        .has_passed = true,
        .record = {.snapshot = bundles->snapshot, .baseline = baseline->digest, .is_whole = true}};
    EACH (check, baseline->checks)
        map_put(pool, &merge.checks, check->label.id, check);
    for (const Bundle *bundle = bundles; bundle < bundles + count; bundle++) {
        const Digest draw = mutation->draw;
        if (!add_shard_result(&merge, bundle->work))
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
