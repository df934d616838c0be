#include "ledger/prune.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "ledger/stored_snapshots.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

typedef struct {
    Pool *pool;
    StoredSnapshots snapshots;
} Survey;

/* The chain vouches for these lines, so their own signatures are not checked. */
static bool survey_entry(void *context, const Ledger *ledger, const Line *line, Error *error) {
    SCOPED_POOL(local);
    Survey *survey = context;
    Entry entry;
    if (!entry_parse(local, line, &entry, error))
        return ledger_damaged(ledger, line->seq, error);
    stored_snapshots_follow(survey->pool, &survey->snapshots, &entry);
    return interrupt_check(error);
}

bool prune_plan(Pool *pool, Ledger *ledger, int64_t before, Pruning *pruning, Error *error) {
    SCOPED_POOL(local);
    Survey survey = {.pool = local};

    *pruning = (Pruning){0};
    /* A run also locks the store before the ledger. Another order could deadlock with it. */
    if (!store_hold(&ledger->store, HOLD_TO_REMOVE, error))
        return false;
    if (!ledger_open(ledger, LEDGER_WRITE, (LedgerVisitor){survey_entry, &survey}, error))
        return false;
    EACH (item, survey.snapshots.list) {
        const StoredSnapshot *stored = *item;
        const bool is_stored =
            stored->seq != 0 && !ledger_lacks_snapshot(ledger, &stored->snapshot);
        if (!is_stored)
            continue;
        if (stored->is_relied_on || stored->mentioned > before)
            VEC_PUSH(pool, &pruning->others, stored->snapshot);
        else
            VEC_PUSH(pool, &pruning->snapshots, stored->snapshot);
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
    if (folder >= 0 && folder_list(pool, folder, SIZE_MAX, names))
        return true;
    if (errno == ENOENT || errno == ENOTDIR)
        return true;
    return FAIL_ERRNO(error, "cannot list %s", path);
}

/* Removes each file under the folder `kind` whose name is not in `wanted`. */
static bool remove_unwanted(const Store *store, const char *kind, const Map *wanted,
                            uint64_t *freed, Error *error) {
    SCOPED_POOL(local);
    const char *top = path_join(local, store->path, kind);
    Strings groups = {0};

    if (!list_folder(local, top, &groups, error))
        return false;
    EACH (group, groups) {
        SCOPED_POOL(scratch);
        const char *folder = path_join(scratch, top, *group);
        Strings names = {0};
        if (!list_folder(scratch, folder, &names, error))
            return false;
        EACH (name, names) {
            const char *path = path_join(scratch, folder, *name);
            struct stat status;
            if (map_get(wanted, *name))
                continue;
            if (lstat(path, &status) != 0)
                return FAIL_ERRNO(error, "cannot remove %s", path);
            if (unlink(path) != 0)
                return FAIL_ERRNO(error, "cannot remove %s", path);
            *freed += (uint64_t)status.st_size;
        }
    }
    return true;
}

bool prune_files(const Store *store, const Pruning *pruning, uint64_t *freed, Error *error) {
    SCOPED_POOL(local);
    Map snapshots = {0};
    Map chunks = {0};

    EACH (snapshot, pruning->others) {
        SCOPED_POOL(scratch);
        Digests list;
        if (!chunks_list(scratch, store, snapshot, &list, error))
            return FAIL_ADVISING(
                error, "Nothing was removed, since that list says which chunks are needed.");
        (void)map_add(local, &snapshots, digest_hex(snapshot));
        EACH (chunk, list)
            (void)map_add(local, &chunks, digest_hex(chunk));
    }

    /* The lists are removed first, so that an interruption leaves no list without its chunks. */
    if (!remove_unwanted(store, "snapshots", &snapshots, freed, error))
        return false;
    return remove_unwanted(store, "chunks", &chunks, freed, error);
}
