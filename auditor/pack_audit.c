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
    ExtractedPack pack;
    Ledger *ledger;
    uint64_t seq; /* of the warrant */
    PackAudit found;
} PackAuditor;

/* Takes the temporary folder out of a message, so that files have the names that the pack gives
 * them. */
static const char *without_folder(const PackAuditor *auditor, const char *text) {
    const char *folder = auditor->pack.folder;
    const char *at = folder ? strstr(text, folder) : NULL;
    if (!at || at[strlen(folder)] != '/')
        return text_clean(auditor->pool, text);
    return text_clean(auditor->pool, pool_printf(auditor->pool, "%.*s%s", (int)(at - text), text,
                                                 at + strlen(folder) + 1));
}

static void warn(PackAuditor *auditor, FaultCode code, const char *message) {
    VEC_PUSH(auditor->pool, &auditor->found.warnings,
             (Fault){code, text_clean(auditor->pool, message)});
}

static bool unpack(PackAuditor *auditor, Error *error) {
    const PackAuditOptions *options = auditor->options;
    return pack_extract(auditor->pool, options->path, options->project->cache.real, &auditor->pack,
                        error);
}

static bool follow_chain(PackAuditor *auditor, Error *error) {
    const char *folder = auditor->pack.folder;
    Ledger *ledger = ledger_new(auditor->pool, folder, folder, NULL);
    auditor->ledger = ledger;
    if (!ledger_open(ledger, LEDGER_INSPECT, (LedgerVisitor){0}, error))
        return false;
    if (ledger->state.count == 0 || ledger->torn.size > 0)
        return FAIL(error, PACK_LEDGER " is empty, or ends within a line");
    return true;
}

static bool check_trust(PackAuditor *auditor, Error *error) {
    const RegisteredKey *member =
        key_registry_member(&auditor->ledger->registry, key_id(auditor->options->trusted));
    const char *doubt = member_doubt(member);

    if (doubt)
        return FAIL(error, "the trusted key does not vouch for this ledger: %s", doubt);
    if (member->revoked > 0)
        warn(auditor, FAULT_TRUST,
             pool_printf(auditor->pool,
                         "entry %" PRIu64 " has revoked the trusted key; other principals went on",
                         member->revoked));
    return true;
}

static bool note_trusted_signature(void *context, const Entry *entry, const Rederivation *rederived,
                                   Error *error) {
    PackAuditor *auditor = context;
    (void)rederived;
    (void)error;
    if (digest_equal(&entry->key, key_id(auditor->options->trusted)))
        auditor->found.vouched = entry->seq;
    return true;
}

/* Every decision is derived again: a gatekeeper that has lied about another snapshot cannot be
 * trusted about this one. */
static bool check_entries(PackAuditor *auditor, Error *error) {
    const Ledger *ledger = auditor->ledger;
    if (!audit_honesty(auditor->ledger, LEDGER_INSPECT,
                       (AuditWatcher){note_trusted_signature, auditor}, error))
        return false;
    auditor->found.ledger = ledger;
    EACH (member, ledger->registry) {
        if (member->revoked > 0)
            continue;
        const RegisteredKey *adder = key_registry_member(&ledger->registry, &member->added_by);
        if (adder->compromised > 0)
            warn(auditor, FAULT_TRUST,
                 pool_printf(auditor->pool,
                             "the key %s was added by one that was later declared compromised",
                             member->name));
    }
    return true;
}

/* Gives the size and head of the ledger that was packed. False if the manifest is malformed. */
static bool parse_manifest(PackAuditor *auditor, const json_t *manifest, uint64_t *entries,
                           Digest *head) {
    const json_t *with_hidden = json_object_get(manifest, "with_hidden");
    const char *time = NULL;
    uint64_t version = 0;

    if (!json_get_count(manifest, "version", &version))
        return false;
    if (version != 1)
        return false;
    if (!json_get_count(manifest, "warrant", &auditor->seq))
        return false;
    if (auditor->seq == 0)
        return false;
    if (!json_get_count(manifest, "entries", entries))
        return false;
    if (!json_get_digest(manifest, "head", head))
        return false;
    if (!json_is_boolean(with_hidden))
        return false;
    if (!json_get_text(manifest, "time", &time))
        return false;
    if (!clock_parse(time, &auditor->found.packed))
        return false;
    auditor->found.with_hidden = json_is_true(with_hidden);
    return true;
}

static bool read_manifest(PackAuditor *auditor, Error *error) {
    SCOPED_POOL(local);
    const Ledger *ledger = auditor->ledger;
    const Signers signers = {
        .registry = &ledger->registry, .roles = ROLE_ANY, .seq = ledger->state.count + 1};
    json_t *manifest = NULL;
    uint64_t entries = 0;
    Digest signer;
    Digest head;
    Buf bytes;

    if (!file_read(local, path_join(local, auditor->pack.folder, PACK_MANIFEST), MIB, &bytes,
                   error))
        return FAIL_WITHIN(error, PACK_MANIFEST);
    if (!envelope_open(local, &bytes, PACK_TYPE, signers, &manifest, &signer, error))
        return FAIL_WITHIN(error, PACK_MANIFEST);
    if (!parse_manifest(auditor, manifest, &entries, &head))
        return FAIL(error, PACK_MANIFEST " is malformed, or from a newer warrant");
    auditor->found.packer = key_registry_member(&ledger->registry, &signer)->name;

    /* A ledger that was cut short is still a sound chain. Only the signed head shows the cut. */
    if (entries != ledger->state.count || !digest_equal(&head, &ledger->state.head))
        return FAIL(error, PACK_LEDGER " is not the ledger of %" PRIu64 " entries that was packed",
                    entries);
    return true;
}

static void warn_if_superseded(PackAuditor *auditor, const DecisionCase *warrant) {
    Request request = warrant->decision.request;
    request.now = auditor->found.packed;
    request.edition = EDITION_NEWEST;
    request.lag = 0;
    request.is_review = true;
    const Decision today = gate_decide(auditor->pool, &warrant->baseline, &warrant->now, &request);
    if (today.verdict != VERDICT_GRANTED && !warrant->withdrawal)
        warn(auditor, FAULT_SUPERSEDED,
             pool_printf(auditor->pool, "by the time of packing, the gate would have denied (%s)",
                         derive_reason_codes(auditor->pool, &today)));
}

static bool check_decision(PackAuditor *auditor, Error *error) {
    DecisionCase *warrant = POOL_NEW(auditor->pool, DecisionCase);
    Entry entry;

    if (!decision_case_find(auditor->pool, auditor->ledger, LEDGER_INSPECT,
                            (EntryChoice){.seq = auditor->seq}, &entry, error))
        return false;
    if (!decision_case_open(auditor->pool, auditor->ledger, LEDGER_INSPECT, &entry, warrant, error))
        return false;
    if (!decision_case_require_warrant(warrant, error))
        return false;
    auditor->found.warrant = warrant;
    warn_if_superseded(auditor, warrant);
    return true;
}

/* Fails unless the pack holds exactly what is needed. Both lists are sorted. */
static bool compare_held(const char *kind, const Digests *needed, const Digests *held,
                         Error *error) {
    size_t i = 0;
    while (i < needed->count && i < held->count && digest_equal(&needed->items[i], &held->items[i]))
        i++;
    if (i < needed->count &&
        (i == held->count || strcmp(needed->items[i].text, held->items[i].text) < 0))
        return FAIL(error, "the %s %s is missing", kind, needed->items[i].text);
    if (i != held->count)
        return FAIL(error, "the %s %s does not belong to this warrant", kind, held->items[i].text);
    return true;
}

static bool check_objects(PackAuditor *auditor, Error *error) {
    SCOPED_POOL(local);
    Digests needed;
    if (!pack_objects(local, auditor->ledger, auditor->found.warrant, auditor->found.with_hidden,
                      &needed, error))
        return false;
    return compare_held("object", &needed, &auditor->pack.objects, error);
}

static bool check_pinned(PackAuditor *auditor, Error *error) {
    SCOPED_POOL(local);
    const Digests needed = pack_pinned(local, auditor->found.warrant, auditor->found.with_hidden);
    return compare_held("pinned snapshot", &needed, &auditor->pack.pinned, error);
}

static bool check_snapshot(PackAuditor *auditor, Error *error) {
    if (!digest_equal(&auditor->pack.snapshot, &auditor->found.warrant->snapshot))
        return FAIL(error, PACK_SNAPSHOT " is not the snapshot that the warrant names");
    return true;
}

static bool check_withdrawal(PackAuditor *auditor, Error *error) {
    const char *withdrawal = auditor->found.warrant->withdrawal;
    if (withdrawal)
        return FAIL(error, "the warrant no longer counts: %s", withdrawal);
    return true;
}

static bool check_refutation(PackAuditor *auditor, Error *error) {
    const char *refutation = refutation_find(auditor->pool, auditor->found.warrant);
    if (refutation)
        return FAIL(error, "the warrant has proved wrong: %s", refutation);
    return true;
}

static bool check_checkpoint(PackAuditor *auditor, Error *error) {
    const SignedNotes *note = auditor->options->checkpoint;
    if (!note)
        return true;
    return checkpoint_check(auditor->ledger, note, error);
}

static bool check_artifact(PackAuditor *auditor, Error *error) {
    const char *path = auditor->options->artifact;
    Digest *digest = POOL_NEW(auditor->pool, Digest);

    if (!path)
        return true;
    if (!digest_of_file(path, (Sink){0}, digest, error))
        return false;
    auditor->found.artifact = digest;
    if (!digest_equal(digest, &auditor->found.warrant->snapshot))
        return FAIL(error, "%s is not the warranted snapshot, byte for byte: its digest is %s",
                    path, digest->text);
    return true;
}

/* Nothing of a pack is run until all of it is known to come from the trusted ledger. */
static bool check_replay(PackAuditor *auditor, Error *error) {
    Pool *pool = auditor->pool;
    if (!auditor->options->replay)
        return true;
    if (auditor->found.errors.count > 0)
        return FAIL(error, "nothing was replayed, because of the other errors");

    ReplayOptions options = *auditor->options->replay;
    Replay *replay = POOL_NEW(pool, Replay);
    options.ledger = auditor->ledger;
    options.tar = path_join(pool, auditor->pack.folder, PACK_SNAPSHOT);
    replay_plan_case(pool, auditor->found.warrant, replay);
    if (!replay_read_ledger(pool, options.ledger, replay, error))
        return FAIL_WITHIN(error, "cannot replay");
    if (!replay_run(pool, &options, replay, error))
        return FAIL_WITHIN(error, "cannot replay");

    auditor->found.replay = replay;
    if (replay->ran < replay->checks.count)
        warn(auditor, FAULT_REPLAY,
             pool_printf(pool, "only %zu of %zu checks were replayed", replay->ran,
                         replay->checks.count));
    if (replay->differing > 0)
        return FAIL(error, "%s came out otherwise than recorded",
                    text_count(pool, replay->differing, "check"));
    return true;
}

PackAudit pack_audit_run(Pool *pool, const PackAuditOptions *options) {
    /* The order matters. The chain gives the keys, the trusted key vouches for the chain, and only
     * then does a signature by one of its keys mean anything. The replay is last, since it runs
     * code from the pack. */
    static const struct {
        bool (*check)(PackAuditor *auditor, Error *error);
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
    PackAuditor auditor = {.pool = pool, .options = options};
    for (size_t i = 0; i < LENGTH(STEPS); i++) {
        Error error;
        if (STEPS[i].check(&auditor, &error))
            continue;
        VEC_PUSH(pool, &auditor.found.errors,
                 (Fault){STEPS[i].code, without_folder(&auditor, error.text)});
        if (STEPS[i].is_needed)
            break;
    }
    return auditor.found;
}
