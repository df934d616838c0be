#include "extras/mutation/program/mutate_view.h"

#include <inttypes.h>

/* For each promise. */
static size_t *count_kills(Pool *pool, const Intent *intent, const Mutation *mutation) {
    size_t *kills = pool_alloc(pool, intent->promises.count, sizeof(size_t));
    EACH (mutant, mutation->mutants)
        for (size_t i = 0; mutant->killer && i < mutant->killer->promises.count; i++)
            kills[mutant->killer->promises.items[i]]++;
    return kills;
}

static void print_kills(Out *out, const Intent *intent, const Mutation *mutation) {
    SCOPED_POOL(local);
    const size_t *kills = count_kills(local, intent, mutation);
    out_gap(out);
    out_part(out, STYLE_BOLD, "Kills of each promise's checks");
    out_line(out, STYLE_FAINT, " (only the first check to catch a mutant is counted)");
    for (size_t i = 0; i < intent->promises.count; i++) {
        out_part(out, STYLE_PLAIN, "  %4zu", kills[i]);
        out_part(out, STYLE_BOLD, "  %s", intent->promises.items[i].id);
        out_line(out, STYLE_PLAIN, "  %s", intent->promises.items[i].text);
    }
}

static void print_files(Out *out, const Mutation *mutation) {
    size_t killed = 0;
    size_t tried = 0;
    out_heading(out, "Kills in each file");
    EACH (mutant, mutation->mutants) {
        killed += mutant->result == MUTANT_KILLED;
        tried += mutant->result != MUTANT_UNBUILT;
        const bool is_last = mutant + 1 == mutation->mutants.items + mutation->mutants.count;
        if (!is_last && same(mutant[1].file->path, mutant->file->path))
            continue;
        out_line(out, STYLE_PLAIN, "  %4zu of %-4zu  %s", killed, tried, mutant->file->path);
        killed = tried = 0;
    }
}

static void print_survivors(Out *out, const Mutation *mutation) {
    if (mutation->record.killed == mutation->record.mutants)
        return;
    out_gap(out);
    out_part(out, STYLE_BOLD, "Survivors");
    out_line(out, STYLE_FAINT, " (no check noticed these faults; some may change nothing)");
    EACH (mutant, mutation->mutants) {
        if (mutant->result != MUTANT_SURVIVED)
            continue;
        out_line(out, STYLE_PLAIN, "  %s:%zu", mutant->file->path, mutant->line);
        out_line(out, STYLE_FAINT, "    - %s", mutant->before);
        out_line(out, STYLE_WARNING, "    + %s", mutant->after);
    }
}

static void print_caveats(Out *out, const Mutation *mutation) {
    SCOPED_POOL(local);
    const size_t unbuilt = mutation->mutants.count - mutation->record.mutants;
    size_t stopped = 0;
    Strings judges = {0};
    EACH (mutant, mutation->mutants) {
        stopped += mutant->cause != CAUSE_NONE;
        const bool was_judged = mutant->killer && mutant->killer->label.strength == STRENGTH_JUDGED;
        if (was_judged && !strings_has(&judges, mutant->killer->label.id))
            VEC_PUSH(local, &judges, mutant->killer->label.id);
    }
    if (unbuilt > 0)
        out_line(out, STYLE_PLAIN, "%zu more did not build, and are left out.", unbuilt);
    if (stopped > 0)
        out_line(out, STYLE_PLAIN, "Of the kills, %zu came from a timeout or another error.",
                 stopped);
    if (judges.count > 0)
        out_line(out, STYLE_PLAIN, "Some kills were judged, by %s.", text_list(local, &judges));
    if (mutation->left_out.count > 0)
        out_line(out, STYLE_WARNING,
                 "Left out, since they failed once a mere comment was added: %s.",
                 text_list(local, &mutation->left_out));
}

static void print_gates(Out *out, const Policy *policy, const MutationRun *run,
                        const MutationRun *standing) {
    SCOPED_POOL(local);
    if (!run->is_whole)
        out_line(out, STYLE_WARNING,
                 "No gate counts this run. That takes the usual seed, just the files of the "
                 "policy's mutation.paths, and as many mutants as its mutation.max.");
    else if (standing && standing->stamp.seq != run->stamp.seq)
        out_line(out, STYLE_WARNING, "Gates go by entry %" PRIu64 ", a larger or lower run: %s.",
                 standing->stamp.seq, score_text(local, standing));
    EACH (gate, policy->gates) {
        const Percentage *least = &gate->min_mutation_score;
        if (!standing || !least->is_given)
            continue;
        if (standing->mutants == 0 || mutation_score(standing) < least->value)
            out_line(out, STYLE_BAD, "The gate %s demands %" PRIu64 "%%, and will deny.",
                     gate->name, least->value);
    }
}

void mutation_print(Out *out, const Baseline *baseline, const Mutation *mutation,
                    const MutationRun *standing) {
    SCOPED_POOL(local);
    const MutationRun *run = &mutation->record;
    out_line(out, STYLE_PLAIN, "Snapshot %s: %s can be made, in %s; seed %" PRIu64,
             snapshot_text(local, &run->snapshot, mutation->original.snapshot.tree->commit,
                           mutation->original.snapshot.tree->into),
             text_count(local, run->possible, "fault"), text_count(local, mutation->files, "file"),
             run->seed);
    if (run->mutants > 0)
        print_kills(out, &baseline->intent, mutation);
    if (run->mutants > 0 && mutation->files > 1)
        print_files(out, mutation);
    print_survivors(out, mutation);
    out_gap(out);
    out_part(out, STYLE_BOLD, "Mutation score: %s.", score_text(local, run));
    out_line(out, STYLE_PLAIN, " Recorded as entry %" PRIu64 ".", run->stamp.seq);
    print_caveats(out, mutation);
    print_gates(out, &baseline->policy, run, standing);
}

json_t *mutation_json(const Baseline *baseline, const Mutation *mutation,
                      const MutationRun *standing) {
    SCOPED_POOL(local);
    const MutationRun *run = &mutation->record;
    const Intent *intent = &baseline->intent;
    const size_t *kills = count_kills(local, intent, mutation);
    json_t *value = score_json(run);
    json_t *promises = json_build("[]");
    json_t *mutants = json_build("[]");
    json_t *survivors = json_build("[]");
    for (size_t i = 0; i < intent->promises.count; i++)
        json_push(promises, json_build("{ss so}", "id", intent->promises.items[i].id, "kills",
                                       json_count(kills[i])));
    EACH (mutant, mutation->mutants) {
        json_push(mutants, mutant_json(mutant));
        if (mutant->result == MUTANT_SURVIVED)
            json_push(survivors, mutant_json(mutant));
    }
    json_put(value, "snapshot", json_string(run->snapshot.text));
    json_put(value, "commit", json_text_or_null(mutation->original.snapshot.tree->commit));
    json_put(value, "seed", json_count(run->seed));
    json_put(value, "unbuilt", json_count(mutation->mutants.count - run->mutants));
    json_put(value, "promises", promises);
    json_put(value, "mutants", mutants);
    json_put(value, "survivors", survivors);
    json_put(value, "skipped_checks", json_strings(&mutation->left_out));
    json_put(value, "standing", standing ? score_json(standing) : json_null());
    return value;
}
