#include "ledger/prune.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "ledger/carried_snapshots.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static Holding *holding_of(Pool *pool, Holdings *holdings, const Digest *snapshot) {
    Holding *holding = map_get(&holdings->by_digest, snapshot->text);
    if (!holding) {
        holding = POOL_NEW(pool, Holding);
        holding->snapshot = *snapshot;
        map_put(pool, &holdings->by_digest, holding->snapshot.text, holding);
        VEC_PUSH(pool, &holdings->list, holding);
    }
    return holding;
}

static Holding *keep(Pool *pool, Holdings *holdings, const Digest *snapshot, const Entry *entry) {
    Holding *holding = holding_of(pool, holdings, snapshot);
    holding->is_relied_on = true;
    if (holding->seq == 0)
        holding->seq = entry->seq;
    return holding;
}

void holdings_add(Pool *pool, Holdings *holdings, const Entry *entry) {
    SCOPED_POOL(local);
    Digests carried = {0};
    const json_t *pruned = json_object_get(entry->data, "snapshots");
    Digest snapshot;
    for (size_t i = 0; entry->type == ENTRY_PRUNE && i < json_array_size(pruned); i++) {
        const char *text = json_string_value(json_array_get(pruned, i));
        Holding *holding = text ? map_get(&holdings->by_digest, text) : NULL;
        /* No entry excuses the loss of what a warrant relies on. */
        if (holding && !holding->is_relied_on)
            holding->seq = 0;
    }
    if (!json_get_digest(entry->data, "snapshot", &snapshot))
        return;
    Holding *holding = holding_of(pool, holdings, &snapshot);
    holding->mentioned = entry->time;
    if (holding->seq == 0 && entry->type == ENTRY_VERIFY)
        holding->seq = entry->seq;
    carried_snapshots(local, entry, &carried);
    EACH (digest, carried)
        keep(pool, holdings, digest, entry)->is_carried = true;
    if (entry->type != ENTRY_WARRANT && entry->type != ENTRY_OVERRIDDEN)
        return;
    (void)keep(pool, holdings, &snapshot, entry);
    if (json_get_digest(json_object_get(entry->data, "pinning"), "base", &snapshot))
        (void)keep(pool, holdings, &snapshot, entry);
}

typedef struct {
    Pool *pool;
    Holdings holdings;
} Survey;

/* The chain vouches for these lines, so their own signatures are not checked. */
static bool survey_entry(void *context, const Ledger *ledger, const Line *line, Error *error) {
    SCOPED_POOL(local);
    Survey *survey = context;
    Entry entry;
    if (!entry_parse(local, line, &entry, error))
        return ledger_damaged(ledger, line->seq, error);
    holdings_add(survey->pool, &survey->holdings, &entry);
    return interrupt_check(error);
}

bool prune_plan(Pool *pool, Ledger *ledger, int64_t before, Pruning *pruning, Error *error) {
    SCOPED_POOL(local);
    Survey survey = {.pool = local};
    *pruning = (Pruning){0};
    if (!store_hold(&ledger->store, HOLD_TO_REMOVE, error) ||
        !ledger_open(ledger, LEDGER_WRITE, (LedgerVisitor){survey_entry, &survey}, error))
        return false;
    EACH (item, survey.holdings.list) {
        const Holding *holding = *item;
        Digests *kind = holding->is_relied_on || holding->mentioned > before ? &pruning->others
                                                                             : &pruning->snapshots;
        if (holding->seq != 0 && !ledger_lacks_snapshot(ledger, &holding->snapshot))
            VEC_PUSH(pool, kind, holding->snapshot);
    }
    return true;
}

json_t *prune_json(const Pruning *pruning) {
    json_t *list = json_build("[]");
    EACH (snapshot, pruning->snapshots)
        json_push(list, json_string(snapshot->text));
    return json_build("{so}", "snapshots", list);
}

static bool list_folder(Pool *pool, const char *path, Strings *names, Error *error) {
    SCOPED_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    return (folder >= 0 && folder_list(pool, folder, SIZE_MAX, names)) || errno == ENOENT ||
           errno == ENOTDIR || FAIL_ERRNO(error, "cannot list %s", path);
}

/* Removes each file under `kind` whose name is not among the `wanted` digits. */
static bool sweep(const Store *store, const char *kind, const Map *wanted, uint64_t *freed,
                  Error *error) {
    SCOPED_POOL(local);
    const char *top = path_join(local, store->path, kind);
    Strings groups = {0};
    if (!list_folder(local, top, &groups, error))
        return false;
    EACH (group, groups) {
        SCOPED_POOL(passing);
        const char *folder = path_join(passing, top, *group);
        Strings names = {0};
        if (!list_folder(passing, folder, &names, error))
            return false;
        EACH (name, names) {
            const char *path = path_join(passing, folder, *name);
            struct stat status;
            if (map_get(wanted, *name))
                continue;
            if (lstat(path, &status) != 0 || unlink(path) != 0)
                return FAIL_ERRNO(error, "cannot remove %s", path);
            *freed += (uint64_t)status.st_size;
        }
    }
    return true;
}

/* The lists go first, so that none is ever left without its chunks. */
bool prune_files(const Store *store, const Pruning *pruning, uint64_t *freed, Error *error) {
    SCOPED_POOL(local);
    Map snapshots = {0};
    Map chunks = {0};
    EACH (snapshot, pruning->others) {
        SCOPED_POOL(passing);
        Digests list;
        if (!chunks_list(passing, store, snapshot, &list, error))
            return FAIL_ADVISING(
                error, "Nothing was removed, since that list says which chunks are needed.");
        (void)map_add(local, &snapshots, digest_hex(snapshot));
        EACH (chunk, list)
            (void)map_add(local, &chunks, digest_hex(chunk));
    }
    return sweep(store, "snapshots", &snapshots, freed, error) &&
           sweep(store, "chunks", &chunks, freed, error);
}
