/* Lengthens a ledger for the benchmarks: lengthen LEDGER HOME ENTRIES.
 *
 * Round after round it stores a new small snapshot, records a pass of every approved check on it,
 * and then each gate's true decision. Unlike warrant it runs no check, syncs nothing, and does not
 * read the ledger again for each entry. */
#include "auditor/baseline_restore.h"
#include "base/clock.h"
#include "base/path.h"
#include "examiner/read_facts.h"
#include "examiner/snapshot/tar.h"
#include "gatekeeper/decision_entry.h"
#include "gatekeeper/gate.h"
#include "ledger/evidence.h"
#include "ledger/snapshot_chunks.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

typedef struct {
    Ledger *ledger;
    const Key *key;
    int file;
    Baseline baseline;
    Facts common;
    Compressor *compressor;
    Digest output;
} Writer;

/* As store_commit does, but without the syncs that would take an hour. */
static bool place_files(const Store *store, Error *error) {
    SCOPED_POOL(local);
    for (size_t i = 0; i < store->waiting.count; i++) {
        const char *path = store->waiting.items[i];
        if (!folder_make(path_parent(local, path), 0777, error))
            return false;
        if (rename(pool_printf(local, "%s/%zu", store->scratch, i), path) != 0)
            return FAIL_ERRNO(error, "cannot write %s", path);
    }
    return true;
}

static bool append(Writer *writer, EntryType type, json_t *data, Error *error) {
    SCOPED_POOL(local);
    ChainHead *state = &writer->ledger->state;
    const Entry entry = {
        ++state->count, clock_now(),          type, "machine", *key_id(writer->key),
        state->head,    json_own(local, data)};
    Buf line = entry_format(local, &entry, writer->key);
    state->head = digest_of(line.data, line.size);
    buf_puts(&line, "\n");
    return fd_write(writer->file, line.data, line.size) ||
           FAIL_ERRNO(error, "cannot write %s", writer->ledger->file);
}

static bool store_snapshot(const Writer *writer, Store *store, Digest *snapshot, Error *error) {
    ChunkWriter *chunks = chunks_start(store->pool, store);
    Buf tar = buf_new(store->pool);
    tar_add_header(&tar, &(TreeFile){.path = pool_printf(store->pool, "%" PRIu64,
                                                         writer->ledger->state.count)});
    tar_add_end(&tar);
    *snapshot = digest_of(tar.data, tar.size);
    return chunks_put(chunks, writer->compressor, 0, &tar, snapshot, error) &&
           chunks_finish(chunks, snapshot, error);
}

static bool add_round(Writer *writer, uint64_t length, Error *error) {
    SCOPED_POOL(local);
    Store store = {.pool = local, .path = writer->ledger->store.path};
    Verification run = {.baseline = writer->baseline.digest};
    Facts facts = writer->common;
    if (!store_snapshot(writer, &store, &run.snapshot, error))
        return false;
    EACH (check, writer->baseline.checks) {
        const Evidence evidence = {.check = &check->label,
                                   .result = RESULT_PASS,
                                   .isolation = check->isolation,
                                   .output = writer->output};
        const Buf envelope = evidence_seal(local, &evidence, &run.snapshot, writer->key);
        Finding finding = {.seq = writer->ledger->state.count + 1,
                           .check = check->label.id,
                           .check_digest = check->label.digest,
                           .result = RESULT_PASS,
                           .isolation = check->isolation};
        if (!store_put(&store, envelope.data, envelope.size, &finding.evidence, error))
            return false;
        VEC_PUSH(local, &run.findings, finding);
    }
    facts.snapshot = run.snapshot;
    facts_add_verification(local, &facts, &run);
    if (!place_files(&store, error) ||
        !append(writer, ENTRY_VERIFY, verification_json(&run), error))
        return false;
    EACH (gate, writer->baseline.policy.gates) {
        const Decision decision =
            gate_decide(local, &writer->baseline, &facts, &(Request){.gate = gate});
        if (writer->ledger->state.count < length &&
            !append(writer, decision_entry_type(&decision), decision_json(&decision), error))
            return false;
    }
    return true;
}

static bool lengthen(Pool *pool, Ledger *ledger, uint64_t length, Error *error) {
    Writer writer = {.ledger = ledger, .compressor = chunks_compressor(pool)};
    if (!facts_read(pool, ledger, LEDGER_WRITE, NULL, &writer.common, error) ||
        !restore_baseline(pool, &ledger->store, &writer.common.approvals.latest.baseline,
                          &writer.baseline, error) ||
        !ledger_key(ledger, ROLE_EXAMINER, &writer.key, error) ||
        !store_put(&ledger->store, "", 0, &writer.output, error) ||
        !store_commit(&ledger->store, error))
        return false;
    SCOPED_FD int file = open(ledger->file, O_WRONLY | O_APPEND | O_CLOEXEC);
    writer.file = file;
    while (ledger->state.count < length)
        if (!add_round(&writer, length, error))
            return false;
    return true;
}

int main(int count, char **words) {
    SCOPED_POOL(pool);
    Error error;
    uint64_t length = 0;
    const char *rest = NULL;
    if (count != 4 || !text_number(words[3], UINT32_MAX, &length, &rest))
        die("usage: lengthen LEDGER HOME ENTRIES");
    if (!lengthen(pool, ledger_new(pool, words[1], words[1], words[2]), length, &error))
        die(error.text);
    return 0;
}
