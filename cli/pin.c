/* `warrant pin`: shows how a snapshot's tests differ from the pinned ones, and makes it the new
 * reference. */
#include "report/pin.h"
#include "base/text.h"
#include "cli/shared/pinning.h"
#include "cli/terminal.h"
#include "examiner/source/archive.h"

#include <inttypes.h>

/* The whole digest is needed: a builder could make two snapshots with the same first digits. */
static bool check_expectation(const Call *call, const Digest *snapshot, Error *error) {
    Digest expected;
    if (!call_has(call, OPTION_EXPECT))
        return true;
    if (!digest_parse_typed(call_option(call, OPTION_EXPECT, ""), &expected))
        return FAIL(error, "--expect needs all 64 digits that `warrant pin --dry-run` prints");
    if (digest_equal(&expected, snapshot))
        return true;
    error_set(error, "nothing was pinned: the snapshot is now %s, not the one that was reviewed",
              digest_short(call->pool, snapshot));
    return FAIL_AS_NO(error);
}

/* What is shown comes from the stored bytes, which the builder can no longer change. */
static bool open_stored(Session *session, LazyTree *snapshot, Error *error) {
    Store *store = &session->ledger->store;
    *snapshot = (LazyTree){.digest = session->snapshot.digest};
    if (!store_commit(store, error))
        return false;
    return archive_list_stored(session->call->pool, store, &snapshot->digest,
                               session->project.cache.real, &snapshot->tree, error);
}

/* Whether the latest pin and the base are there to compare with. If not, no review is made: pinning
 * is also the way out when earlier snapshots are lost. */
static bool has_earlier_trees(const Session *session, const PinOptions *options) {
    const Pins *pins = &options->pins;
    if (pins->count == 0)
        return false;
    const Store *store = &session->ledger->store;
    return chunks_has(store, &pins->items[pins->count - 1].snapshot) &&
           (options->base || chunks_has(store, &options->pinning.base));
}

static bool review_snapshot(Session *session, const LazyTree *snapshot, Pin *pin, PinReview *made,
                            Error *error) {
    Call *call = session->call;
    const RunOptions run_options = {.project = &session->project,
                                    .workspace = session->tree,
                                    .is_bare = call_has(call, OPTION_NO_SANDBOX),
                                    .watcher = terminal_watcher(false)};
    PinOptions options;
    PinSources sources;
    if (!pin_options_make(call->pool, &run_options, pinning_origin(session), &session->facts,
                          &session->ledger->store, &options, error))
        return false;
    if (!has_earlier_trees(session, &options))
        return true;

    if (!sources_find(call->pool, &session->project, &options, snapshot, &sources, error))
        return false;
    if (!review_files(call->pool, &sources, made, error))
        return false;
    if (!review_test_side(call->pool, &sources, made, error))
        return false;
    if (!review_tests(call->pool, &run_options, &sources, true, made, error))
        return false;
    pin->proven = sources.proven->digest;
    pin->difference = digest_of(made->difference.data, made->difference.size);
    return true;
}

static bool record_pin(Session *session, const Pin *pin, const PinReview *reviewed, Entry *entry,
                       Error *error) {
    const Buf *difference = &reviewed->difference;
    Digest stored;
    if (!session_read_as_principal(session, error))
        return false;
    if (difference->data &&
        !store_put(&session->ledger->store, difference->data, difference->size, &stored, error))
        return false;
    return pinning_record(session, pin, entry, error);
}

/* Repeats the options, since `verify` must take the same snapshot against the same base. */
static void print_next(Call *call, const PinReview *reviewed) {
    static const OptionId KEPT[] = {OPTION_WORKSPACE, OPTION_REV, OPTION_MERGE_INTO};
    size_t failing = 0;
    EACH (tests, reviewed->tests)
        failing += tests->failing.count;
    if (failing > 0)
        out_line(&call->out, STYLE_WARNING,
                 "A pin accepts no new failure: tests that passed before must be made to pass.");
    out_part(&call->out, STYLE_PLAIN, "Next: warrant verify");
    for (size_t i = 0; i < LENGTH(KEPT); i++)
        if (call_has(call, KEPT[i]))
            out_part(&call->out, STYLE_PLAIN, " %s %s", OPTIONS[KEPT[i]].name,
                     text_shell_quote(call->pool, call_option(call, KEPT[i], "")));
    out_gap(&call->out);
}

static void print_result(const Session *session, const PinReview *reviewed, PinnedCounts counts,
                         const Entry *entry) {
    Call *call = session->call;
    const Digest *snapshot = &session->snapshot.digest;
    const char *contents = pinned_counts_text(call->pool, counts);
    pin_review_print(&call->out, reviewed);
    if (entry->seq == 0) {
        out_line(&call->out, STYLE_PLAIN,
                 "A dry run: nothing was recorded. To pin this snapshot, with %s, add:", contents);
        out_line(&call->out, STYLE_BOLD, "  --expect %s", snapshot->text);
        return;
    }
    session_confirm(session, entry,
                    pool_printf(call->pool, "Pinned snapshot %s: %s.",
                                digest_short(call->pool, snapshot), contents));
    if (pins_find(&session->facts, entry->seq))
        print_next(call, reviewed);
    else
        out_line(&call->out, STYLE_WARNING, "It counts once %" PRIu64 " principals have pinned it.",
                 pins_keys_needed(&session->facts));
}

bool command_pin(Call *call, Error *error) {
    const bool is_dry_run = call_has(call, OPTION_DRY_RUN);
    Session session;
    Pin pin;
    LazyTree snapshot;
    PinReview reviewed = {0};
    Entry entry = {0};
    if (!session_open(call, LOAD_ALL, &session, error))
        return false;
    if (!session_list(&session, error))
        return false;

    if (!store_hold(&session.ledger->store, HOLD_TO_ADD, error))
        return false;
    if (!pinning_take(&session, &pin, error))
        return false;
    if (!check_expectation(call, &pin.snapshot, error))
        return false;
    if (!session_read(&session, LEDGER_READ, error))
        return false;

    /* The tests may take long, and others need the ledger meanwhile. */
    ledger_close(session.ledger);
    if (!open_stored(&session, &snapshot, error))
        return false;
    if (!review_snapshot(&session, &snapshot, &pin, &reviewed, error))
        return false;
    if (!is_dry_run && !record_pin(&session, &pin, &reviewed, &entry, error))
        return false;

    const PinnedCounts counts = pinned_counts(&session.project.baseline, snapshot.tree);
    call->says_yes = true;
    if (!call->wants_json) {
        print_result(&session, &reviewed, counts, &entry);
        return true;
    }
    json_t *value = pin_review_json(&reviewed);
    json_put(value, "snapshot", json_string(pin.snapshot.text));
    json_put(value, "pinned", pinned_counts_json(counts));
    json_put(value, "entry", is_dry_run ? json_null() : json_count(entry.seq));
    json_put(value, "accepted", json_boolean(pins_find(&session.facts, entry.seq) != NULL));
    out_json(&call->out, value);
    return true;
}
