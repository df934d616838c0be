/* `warrant gc`: removes cached trees, and old snapshots that no gate has let through. */
#include "base/clock.h"
#include "cli/shared/session.h"
#include "examiner/prepare/cache.h"
#include "ledger/prune.h"

#include <inttypes.h>

/* Records the pruning before it removes anything: an audit must be able to tell a snapshot that was
 * given up from one that was lost. The store stays held, so no run can come to rely on a chunk
 * meanwhile. */
static bool prune(Session *session, int64_t before, Pruning *pruning, Entry *entry, uint64_t *freed,
                  Error *error) {
    if (!prune_plan(session->call->pool, session->ledger, before, pruning, error))
        return false;
    if (pruning->snapshots.count > 0) {
        entry->data = prune_json(pruning);
        if (!session_record(session, ROLE_GATEKEEPER, entry, error))
            return false;
    }
    return prune_files(&session->ledger->store, pruning, freed, error);
}

bool command_gc(Call *call, Error *error) {
    const char *age = call_option(call, OPTION_OLDER_THAN, "7d");
    Session session;
    Pruning pruning = {0};
    Entry entry = {.type = ENTRY_PRUNE};
    uint64_t seconds = 0;
    uint64_t freed = 0;
    size_t trees = 0;
    const bool is_zero = same(age, "0") || same(age, "0s");
    if (!is_zero && !clock_parse_span(age, &seconds))
        return FAIL(error, "--older-than must be from 0 to a year: 0, 12h or 30d");

    if (!session_open_or_none(call, &session, error))
        return false;
    const bool has_ledger = session.ledger && file_exists(session.ledger->file);
    if (has_ledger &&
        !prune(&session, clock_now() - (int64_t)seconds, &pruning, &entry, &freed, error))
        return false;
    if (!cache_clear(session.project.cache.real, &trees, error))
        return false;

    call->says_yes = true;
    if (call->wants_json)
        out_json(&call->out,
                 json_build("{so so so so}", "cached_trees", json_count(trees), "snapshots",
                            json_count(pruning.snapshots.count), "bytes", json_count(freed),
                            "entry", entry.seq > 0 ? json_count(entry.seq) : json_null()));
    else
        out_line(&call->out, STYLE_PLAIN, "Removed %s, and %s (%" PRIu64 " KiB).",
                 text_count(call->pool, trees, "cached tree"),
                 text_count(call->pool, pruning.snapshots.count, "stored snapshot"), freed / KIB);
    return true;
}
