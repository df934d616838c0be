#include "auditor/pack_audit.h"

#include "auditor/ledger_audit.h"
#include "auditor/pack.h"
#include "auditor/pack_extract.h"
#include "auditor/refutation.h"
#include "base/clock.h"
#include "base/path.h"
#include "gatekeeper/gate.h"
#include "ledger/envelope.h"

#include <inttypes.h>
#include <string.h>

const char *const FAULT_NAMES[] = {"pack",     "ledger",     "trust",   "decision",   "evidence",
                                   "snapshot", "withdrawn",  "refuted", "checkpoint", "artifact",
                                   "replay",   "superseded", NULL};

typedef struct {
    Pool *pool;
    const PackAuditOptions *options;
    Extracted pack;
    Ledger *ledger;
    uint64_t seq; /* of the warrant */
    PackAudit found;
} Inspector;

/* Files are named as the pack names them. */
static const char *without_folder(const Inspector *inspector, const char *text) {
    const char *folder = inspector->pack.folder;
    const char *at = folder ? strstr(text, folder) : NULL;
    if (!at || at[strlen(folder)] != '/')
        return text_clean(inspector->pool, text);
    return text_clean(inspector->pool, pool_printf(inspector->pool, "%.*s%s", (int)(at - text),
                                                   text, at + strlen(folder) + 1));
}

static void warn(Inspector *inspector, FaultCode code, const char *message) {
    VEC_PUSH(inspector->pool, &inspector->found.warnings,
             (Fault){code, text_clean(inspector->pool, message)});
}

static bool unpack(Inspector *inspector, Error *error) {
    const PackAuditOptions *options = inspector->options;
    return pack_extract(inspector->pool, options->path, options->project->cache.real,
                        &inspector->pack, error);
}

static bool follow_chain(Inspector *inspector, Error *error) {
    const char *folder = inspector->pack.folder;
    Ledger *ledger = ledger_new(inspector->pool, folder, folder, NULL);
    inspector->ledger = ledger;
    return ledger_open(ledger, LEDGER_INSPECT, (LedgerVisitor){0}, error) &&
           ((ledger->state.count > 0 && ledger->torn.size == 0) ||
            FAIL(error, PACK_LEDGER " is empty, or ends within a line"));
}

static bool check_trust(Inspector *inspector, Error *error) {
    const RegisteredKey *member =
        key_registry_member(&inspector->ledger->registry, key_id(inspector->options->trusted));
    const char *doubt = member_doubt(member);
    if (doubt)
        return FAIL(error, "the trusted key does not vouch for this ledger: %s", doubt);
    if (member->revoked > 0)
        warn(inspector, FAULT_TRUST,
             pool_printf(inspector->pool,
                         "entry %" PRIu64 " has revoked the trusted key; other principals went on",
                         member->revoked));
    return true;
}

static bool note_vouching(void *context, const Entry *entry, const Rederivation *rederived,
                          Error *error) {
    Inspector *inspector = context;
    (void)rederived;
    (void)error;
    if (digest_equal(&entry->key, key_id(inspector->options->trusted)))
        inspector->found.vouched = entry->seq;
    return true;
}

/* A gatekeeper that has lied about another snapshot is no ground for this one. */
static bool check_entries(Inspector *inspector, Error *error) {
    const Ledger *ledger = inspector->ledger;
    if (!audit_honesty(inspector->ledger, LEDGER_INSPECT, (AuditWatcher){note_vouching, inspector},
                       error))
        return false;
    inspector->found.ledger = ledger;
    EACH (member, ledger->registry)
        if (member->revoked == 0 &&
            key_registry_member(&ledger->registry, &member->added_by)->compromised > 0)
            warn(inspector, FAULT_TRUST,
                 pool_printf(inspector->pool,
                             "the key %s was added by one that was later declared compromised",
                             member->name));
    return true;
}

static bool read_manifest(Inspector *inspector, Error *error) {
    SCOPED_POOL(local);
    const Ledger *ledger = inspector->ledger;
    const Signers signers = {&ledger->registry, ROLE_ANY, ledger->state.count + 1};
    json_t *manifest = NULL;
    const char *time = NULL;
    uint64_t version = 0;
    uint64_t entries = 0;
    Digest signer;
    Digest head;
    Buf bytes;
    if (!file_read(local, path_join(local, inspector->pack.folder, PACK_MANIFEST), MIB, &bytes,
                   error) ||
        !envelope_open(local, &bytes, PACK_TYPE, signers, &manifest, &signer, error))
        return FAIL_WITHIN(error, PACK_MANIFEST);
    const json_t *with_hidden = json_object_get(manifest, "with_hidden");
    if (!json_get_count(manifest, "version", &version) || version != 1 ||
        !json_get_count(manifest, "warrant", &inspector->seq) || inspector->seq == 0 ||
        !json_get_count(manifest, "entries", &entries) ||
        !json_get_digest(manifest, "head", &head) || !json_is_boolean(with_hidden) ||
        !json_get_text(manifest, "time", &time) || !clock_parse(time, &inspector->found.packed))
        return FAIL(error, PACK_MANIFEST " is malformed, or from a newer warrant");
    inspector->found.with_hidden = json_is_true(with_hidden);
    inspector->found.packer = key_registry_member(&ledger->registry, &signer)->name;
    return (entries == ledger->state.count && digest_equal(&head, &ledger->state.head)) ||
           FAIL(error, PACK_LEDGER " is not the ledger of %" PRIu64 " entries that was packed",
                entries);
}

static void warn_if_superseded(Inspector *inspector, const DecisionCase *warrant) {
    Request request = warrant->decision.request;
    request.now = inspector->found.packed;
    request.edition = EDITION_NEWEST;
    request.lag = 0;
    request.is_review = true;
    const Decision today =
        gate_decide(inspector->pool, &warrant->baseline, &warrant->now, &request);
    if (today.verdict != VERDICT_GRANTED && !warrant->withdrawal)
        warn(inspector, FAULT_SUPERSEDED,
             pool_printf(inspector->pool, "by the time of packing, the gate would have denied (%s)",
                         derive_reason_codes(inspector->pool, &today)));
}

static bool check_decision(Inspector *inspector, Error *error) {
    DecisionCase *warrant = POOL_NEW(inspector->pool, DecisionCase);
    Entry entry;
    if (!decision_case_find(inspector->pool, inspector->ledger, LEDGER_INSPECT,
                            (EntryChoice){.seq = inspector->seq}, &entry, error) ||
        !decision_case_open(inspector->pool, inspector->ledger, LEDGER_INSPECT, &entry, warrant,
                            error) ||
        !decision_case_require_warrant(warrant, error))
        return false;
    inspector->found.warrant = warrant;
    warn_if_superseded(inspector, warrant);
    return true;
}

/* Both lists are sorted. */
static bool compare_held(const char *kind, const Digests *needed, const Digests *held,
                         Error *error) {
    size_t i = 0;
    while (i < needed->count && i < held->count && digest_equal(&needed->items[i], &held->items[i]))
        i++;
    if (i < needed->count &&
        (i == held->count || strcmp(needed->items[i].text, held->items[i].text) < 0))
        return FAIL(error, "the %s %s is missing", kind, needed->items[i].text);
    return i == held->count ||
           FAIL(error, "the %s %s does not belong to this warrant", kind, held->items[i].text);
}

static bool check_objects(Inspector *inspector, Error *error) {
    SCOPED_POOL(local);
    Digests needed;
    return pack_objects(local, inspector->ledger, inspector->found.warrant,
                        inspector->found.with_hidden, &needed, error) &&
           compare_held("object", &needed, &inspector->pack.objects, error);
}

static bool check_pinned(Inspector *inspector, Error *error) {
    SCOPED_POOL(local);
    const Digests needed =
        pack_pinned(local, inspector->found.warrant, inspector->found.with_hidden);
    return compare_held("pinned snapshot", &needed, &inspector->pack.pinned, error);
}

static bool check_snapshot(Inspector *inspector, Error *error) {
    return digest_equal(&inspector->pack.snapshot, &inspector->found.warrant->snapshot) ||
           FAIL(error, PACK_SNAPSHOT " is not the snapshot that the warrant names");
}

static bool check_withdrawal(Inspector *inspector, Error *error) {
    const char *withdrawal = inspector->found.warrant->withdrawal;
    return !withdrawal || FAIL(error, "the warrant no longer counts: %s", withdrawal);
}

static bool check_refutation(Inspector *inspector, Error *error) {
    const char *refutation = refutation_find(inspector->pool, inspector->found.warrant);
    return !refutation || FAIL(error, "the warrant has proved wrong: %s", refutation);
}

static bool check_checkpoint(Inspector *inspector, Error *error) {
    const SignedNotes *note = inspector->options->checkpoint;
    return !note || checkpoint_check(inspector->ledger, note, error);
}

static bool check_artifact(Inspector *inspector, Error *error) {
    const char *path = inspector->options->artifact;
    Digest *digest = POOL_NEW(inspector->pool, Digest);
    if (!path)
        return true;
    if (!digest_of_file(path, (Sink){0}, digest, error))
        return false;
    inspector->found.artifact = digest;
    return digest_equal(digest, &inspector->found.warrant->snapshot) ||
           FAIL(error, "%s is not the warranted snapshot, byte for byte: its digest is %s", path,
                digest->text);
}

/* Nothing of a pack is run until all of it is known to come from the trusted ledger. */
static bool check_replay(Inspector *inspector, Error *error) {
    Pool *pool = inspector->pool;
    if (!inspector->options->replay)
        return true;
    if (inspector->found.errors.count > 0)
        return FAIL(error, "nothing was replayed, because of the other errors");
    ReplayOptions options = *inspector->options->replay;
    Replay *replay = POOL_NEW(pool, Replay);
    options.ledger = inspector->ledger;
    options.tar = path_join(pool, inspector->pack.folder, PACK_SNAPSHOT);
    replay_plan_case(pool, inspector->found.warrant, replay);
    if (!replay_read_ledger(pool, options.ledger, replay, error) ||
        !replay_run(pool, &options, replay, error))
        return FAIL_WITHIN(error, "cannot replay");
    inspector->found.replay = replay;
    if (replay->ran < replay->checks.count)
        warn(inspector, FAULT_REPLAY,
             pool_printf(pool, "only %zu of %zu checks were replayed", replay->ran,
                         replay->checks.count));
    return replay->differing == 0 || FAIL(error, "%s came out otherwise than recorded",
                                          text_count(pool, replay->differing, "check"));
}

PackAudit pack_audit_run(Pool *pool, const PackAuditOptions *options) {
    static const struct {
        bool (*check)(Inspector *inspector, Error *error);
        FaultCode code;
        bool is_needed; /* by the steps after it */
    } STEPS[] = {{unpack, FAULT_PACK, true},
                 {follow_chain, FAULT_LEDGER, true},
                 {check_trust, FAULT_TRUST, true},
                 {check_entries, FAULT_LEDGER, true},
                 {read_manifest, FAULT_PACK, true},
                 {check_decision, FAULT_DECISION, true},
                 {check_objects, FAULT_EVIDENCE, false},
                 {check_snapshot, FAULT_SNAPSHOT, false},
                 {check_pinned, FAULT_SNAPSHOT, false},
                 {check_withdrawal, FAULT_WITHDRAWN, false},
                 {check_refutation, FAULT_REFUTED, false},
                 {check_checkpoint, FAULT_CHECKPOINT, false},
                 {check_artifact, FAULT_ARTIFACT, false},
                 {check_replay, FAULT_REPLAY, false}};
    Inspector inspector = {.pool = pool, .options = options};
    for (size_t i = 0; i < LENGTH(STEPS); i++) {
        Error error;
        if (STEPS[i].check(&inspector, &error))
            continue;
        VEC_PUSH(pool, &inspector.found.errors,
                 (Fault){STEPS[i].code, without_folder(&inspector, error.text)});
        if (STEPS[i].is_needed)
            break;
    }
    return inspector.found;
}
