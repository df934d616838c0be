#include "examiner/record/shard_bundle.h"

#include "base/clock.h"
#include "base/text.h"
#include "ledger/base64.h"
#include "ledger/check_output.h"
#include "ledger/envelope.h"
#include "ledger/line_scan.h"

#include <string.h>

#define BUNDLE_TYPE "application/vnd.warrant.bundle+json"

bool shard_has(Shard shard, size_t place) {
    return shard.count == 0 || place % shard.count + 1 == shard.index;
}

Buf bundle_seal(Pool *pool, const Bundle *bundle, json_t *work, const Key *key) {
    json_t *payload = json_build(
        "{si ss ss ss so so ss so}", "version", 1, "kind",
        bundle->is_mutation ? "mutation" : "verify", "snapshot", bundle->snapshot.text, "baseline",
        bundle->baseline.text, "shard", json_count(bundle->shard.index), "shards",
        json_count(bundle->shard.count), "time", clock_format(pool, clock_now()), "work", work);
    if (!bundle->is_mutation) {
        json_put(payload, "announcement", json_string(bundle->announcement.text));
        json_put(payload, "change", json_string(bundle->change));
    }
    return envelope_seal(pool, BUNDLE_TYPE, payload, key);
}

static bool read_shard(const json_t *payload, Shard *shard) {
    if (!json_get_count(payload, "shard", &shard->index))
        return false;
    if (!json_get_count(payload, "shards", &shard->count))
        return false;
    return shard->index > 0 && shard->index <= shard->count && shard->count <= SHARD_MOST;
}

static bool read_payload(const json_t *payload, Bundle *bundle) {
    const char *kind = NULL;
    const char *time = NULL;
    bundle->work = json_object_get(payload, "work");
    if (json_integer_value(json_object_get(payload, "version")) != 1)
        return false;
    if (!json_get_text(payload, "kind", &kind))
        return false;

    bundle->is_mutation = same(kind, "mutation");
    bundle->change = json_string_value(json_object_get(payload, "change"));
    if (!json_get_digest(payload, "announcement", &bundle->announcement))
        bundle->announcement = DIGEST_ZERO;
    if (!bundle->is_mutation && !same(kind, "verify"))
        return false;

    if (!json_get_digest(payload, "snapshot", &bundle->snapshot))
        return false;
    if (!json_get_digest(payload, "baseline", &bundle->baseline))
        return false;
    if (!read_shard(payload, &bundle->shard))
        return false;
    if (!json_get_text(payload, "time", &time))
        return false;
    return clock_parse(time, &bundle->origin.time);
}

bool bundle_open(Pool *pool, const char *file, const Ledger *ledger, Bundle *bundle, Error *error) {
    const Signers examiners = {&ledger->registry, ROLE_EXAMINER, ledger->state.count + 1};
    json_t *payload = NULL;
    *bundle = (Bundle){.file = file};
    if (!file_read(pool, file, LARGEST_BUNDLE, &bundle->bytes, error))
        return false;
    bundle->origin.bundle = digest_of(bundle->bytes.data, bundle->bytes.size);

    if (!envelope_open(pool, &bundle->bytes, BUNDLE_TYPE, examiners, &payload,
                       &bundle->origin.runner, error))
        return FAIL_WITHIN(error, "the bundle %s", file);
    if (!read_payload(payload, bundle)) {
        error_set(error, "it is malformed, or from a newer warrant");
        return FAIL_WITHIN(error, "the bundle %s", file);
    }
    return true;
}

typedef struct {
    Pool *pool;
    const Digest *snapshot;
    Map digests;
} Announcements;

static bool note_announcement(void *context, const Ledger *ledger, const Line *line, Error *error) {
    Announcements *found = context;
    (void)ledger;
    (void)error;
    if (line->type == ENTRY_ATTEMPT && line_has_text(line, "snapshot", found->snapshot->text)) {
        const Digest digest = digest_of(line->bytes, line->size);
        (void)map_add(found->pool, &found->digests, digest.text);
    }
    return true;
}

bool bundles_check_announced(const Ledger *ledger, const Bundle *bundles, size_t count,
                             Error *error) {
    SCOPED_POOL(local);
    Announcements found = {.pool = local, .snapshot = &bundles->snapshot};
    if (!ledger_revisit(ledger, (LedgerVisitor){note_announcement, &found}, error))
        return false;
    for (size_t i = 0; i < count; i++) {
        if (map_get(&found.digests, bundles[i].announcement.text))
            continue;
        error_set(error, "the bundle %s is from a shard that did not write to this ledger",
                  bundles[i].file);
        return FAIL_ADVISING(error, "Run it again with this version of warrant, and with the "
                                    "ledger's own folder or project.remote.");
    }
    return true;
}

bool bundle_check_snapshot(const Bundle *bundle, const Digest *snapshot, Error *error) {
    SCOPED_POOL(local);
    if (digest_equal(&bundle->snapshot, snapshot))
        return true;
    error_set(error, "the bundle %s is of snapshot %s, and the workspace is %s", bundle->file,
              digest_short(local, &bundle->snapshot), digest_short(local, snapshot));
    return FAIL_ADVISING(error,
                         "Give the same --workspace, --rev and --merge-into as its shard had.");
}

typedef struct {
    const Digest *digest;
    uint64_t seq;
} BundleSearch;

static bool records_bundle(const Line *line, const Digest *digest) {
    if (line->type == ENTRY_VERIFY)
        return line_has_text(line, "bundle", digest->text);
    if (line->type != ENTRY_MUTATION)
        return false;

    JsonSpan bundles = json_scan_find(line_data(line), "bundles");
    JsonSpan item;
    Digest found;
    while (json_scan_item(&bundles, &item))
        if (json_span_digest(item, &found) && digest_equal(&found, digest))
            return true;
    return false;
}

static bool note_recording_entry(void *context, const Ledger *ledger, const Line *line,
                                 Error *error) {
    BundleSearch *search = context;
    (void)ledger;
    (void)error;
    if (records_bundle(line, search->digest))
        search->seq = line->seq;
    return true;
}

bool bundle_find(const Ledger *ledger, const Bundle *bundle, uint64_t *seq, Error *error) {
    BundleSearch search = {.digest = &bundle->origin.bundle};
    const bool has_looked =
        ledger_revisit(ledger, (LedgerVisitor){note_recording_entry, &search}, error);
    *seq = search.seq;
    return has_looked;
}

json_t *bundle_run_json(const Run *run) {
    json_t *steps = json_build("[]");
    json_t *checks = json_build("[]");
    EACH (step, run->steps)
        json_push(steps,
                  json_build("{ss ss sb so ss}", "result", RESULT_NAMES[step->result], "cause",
                             CAUSE_NAMES[step->cause], "cached", step->is_cached, "milliseconds",
                             json_count(step->milliseconds), "output", step->words));
    EACH (check, run->checks) {
        SCOPED_POOL(local);
        if (check->is_done)
            json_push(checks,
                      json_build("{so ss so}", "evidence", evidence_json(&check->evidence),
                                 "output",
                                 base64_encode(local, check->output.data, check->output.size),
                                 "cases", cases_json(&check->cases)));
    }
    return json_build("{so so}", "setup", steps, "results", checks);
}

static bool read_step(const json_t *value, StepRun *step) {
    const int result = term_find(RESULT_NAMES, json_string_value(json_object_get(value, "result")));
    const int cause = term_find(CAUSE_NAMES, json_string_value(json_object_get(value, "cause")));
    step->result = (Result)result;
    step->cause = (Cause)cause;
    step->is_cached = json_is_true(json_object_get(value, "cached"));
    if (result < 0 || cause < 0)
        return false;
    if (!json_get_count(value, "milliseconds", &step->milliseconds))
        return false;
    return json_get_text(value, "output", &step->words);
}

static bool read_check(Pool *pool, const json_t *value, const Map *checks, CheckRun *run) {
    const json_t *evidence = json_object_get(value, "evidence");
    const char *digest = NULL;
    const char *output = NULL;
    run->output = buf_new(pool);
    if (!json_get_text(json_object_get(evidence, "check"), "digest", &digest))
        return false;
    if (!evidence_read(pool, evidence, &run->evidence))
        return false;
    if (!json_get_text(value, "output", &output))
        return false;
    if (*output && !base64_decode(pool, output, &run->output))
        return false;
    if (!cases_from_json(pool, json_object_get(value, "cases"), &run->cases))
        return false;

    run->check = map_get(checks, digest);
    run->evidence.check = run->check ? &run->check->label : NULL;
    run->words = text_excerpt(pool, run->output.data, run->output.size);
    run->is_done = true;
    return run->check != NULL;
}

bool bundle_read_run(Pool *pool, const Bundle *bundle, const Baseline *baseline, Store *store,
                     Run *run, Error *error) {
    SCOPED_POOL(local);
    const Steps *setup = &baseline->policy.sandbox.setup;
    const json_t *steps = json_object_get(bundle->work, "setup");
    const json_t *results = json_object_get(bundle->work, "results");
    Map checks = {0};
    *run = (Run){0};
    EACH (check, baseline->checks)
        map_put(local, &checks, check->label.digest.text, check);

    for (size_t i = 0; i < json_array_size(steps) && i < setup->count; i++) {
        StepRun step = {.step = &setup->items[i]};
        if (!read_step(json_array_get(steps, i), &step))
            return FAIL(error, "the bundle %s is malformed", bundle->file);
        if (!store_put(store, step.words, strlen(step.words), &step.output, error))
            return false;
        VEC_PUSH(pool, &run->steps, step);
    }

    for (size_t i = 0; i < json_array_size(results); i++) {
        CheckRun check = {0};
        if (!read_check(pool, json_array_get(results, i), &checks, &check))
            return FAIL(error, "the bundle %s is malformed", bundle->file);
        if (!output_put(store, &check.check->label, &check.output, &check.evidence.output, error))
            return false;
        VEC_PUSH(pool, &run->checks, check);
    }
    return true;
}
