#include "extras/contracts/lib/compare_files.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "examiner/source/source.h"
#include "extras/contracts/lib/rules/rule.h"

enum { MOST_NAMED = 10 };

static bool put_listing(Store *store, json_t *listing, Digest *digest, Error *error) {
    SCOPED_POOL(local);
    const Buf bytes = json_canonical(local, json_incref(listing));
    return store_put(store, bytes.data, bytes.size, digest, error);
}

/* The commit that is checked out in the scanned folder, or NULL if none can be read. */
static const Tree *find_head(Pool *pool, const GuardScan *scan) {
    const Source source = {.workspace = scan->workspace, .rev = "HEAD"};
    const Tree *head = NULL;
    Error ignored;
    if (scan->is_commit || !file_exists(path_join(pool, scan->workspace, ".git")))
        return NULL;
    if (!source_list(pool, scan->project, source, &head, &ignored))
        return NULL;
    return head;
}

static bool take_base(const GuardScan *scan, Store *store, Base *base, Error *error) {
    SCOPED_POOL(local);
    *base = (Base){0};
    Digest *scanned = scan->is_commit ? &base->commit : &base->folder;
    if (!put_listing(store, scan->listing, scanned, error))
        return false;

    /* Without a commit that can be read, commits are held to the folder, which is stricter. */
    const Tree *head = find_head(local, scan);
    if (!head)
        return interrupt_check(error);
    json_t *listing = NULL;
    if (!listing_of_tree(local, head, &listing, error))
        return false;
    return put_listing(store, listing, &base->commit, error);
}

static bool has_any_base(const Facts *facts) {
    return contract_facts(facts)->files.bases.count > 0;
}

static bool has_base_for(const Facts *facts, const char *change, bool is_commit) {
    Base base;
    return guarded_choose_base(&contract_facts(facts)->files, change, is_commit, &base) !=
           BASE_NONE;
}

static bool load_listing(Pool *pool, const Store *store, const Digest *digest, json_t **listing,
                         Error *error) {
    if (store_get_json(pool, store, digest, listing, error))
        return true;
    error_add_context(error, "the list of the files with which this change began");
    return FAIL_ADVISING(
        error, "Restore it from a backup, or let `warrant reopen --violations` make a new one.");
}

/* Strays are the paths that may not be written and that differ from the base.
 *
 * A commit lacks the folder's ignored files, and may or may not have its uncommitted edits. So each
 * file of a commit may be as in the base's folder or as in the base's commit. */
static bool find_strays(Pool *pool, const Store *store, const GuardScan *scan, const Base *base,
                        Strings *strays, Error *error) {
    const bool has_folder = base->folder.text[0] != '\0';
    const bool has_commit = base->commit.text[0] != '\0';
    json_t *original = NULL;
    json_t *alternative = NULL;
    if (!load_listing(pool, store, has_folder ? &base->folder : &base->commit, &original, error))
        return false;
    const bool may_be_either = scan->is_commit && has_folder && has_commit;
    if (may_be_either && !load_listing(pool, store, &base->commit, &alternative, error))
        return false;

    const ContractFile *contract = scan->project->baseline.contract;
    const Strings paths = listing_differences(pool, original, scan->listing);
    EACH (path, paths) {
        if (contract_file_allows_write(contract, text_percent_decode(pool, *path)))
            continue;
        json_t *now = json_object_get(scan->listing, *path);
        json_t *then = json_object_get(alternative, *path);
        const bool is_absent_from_both = !now && !then;
        const bool is_as_alternative =
            alternative && (is_absent_from_both || json_equal(now, then));
        if (!is_as_alternative)
            VEC_PUSH(pool, strays, *path);
    }
    return true;
}

static const char *strays_text(Pool *pool, const Strings *strays) {
    Strings named = *strays;
    if (named.count > MOST_NAMED)
        named.count = MOST_NAMED;
    return pool_printf(pool, "%s changed that may not be written: %s%s",
                       text_count(pool, strays->count, "path"), strings_join(pool, &named, ", "),
                       strays->count > named.count ? ", ..." : "");
}

/* One violation is enough for a snapshot, however often that is examined. */
static bool record_strays(Pool *pool, Ledger *ledger, Facts *facts, const GuardScan *scan,
                          const Strings *strays, Error *error) {
    Violations *violations = &contract_facts_to_change(pool, facts)->violations;
    EACH (known, *violations)
        if (known->scope == SCOPE_SNAPSHOT &&
            violation_applies(known, scan->change, &scan->snapshot, NULL))
            return true;

    Violation violation = {.change = scan->change,
                           .snapshot = scan->snapshot,
                           .scope = SCOPE_SNAPSHOT,
                           .clause = "filesystem.write",
                           .message = strays_text(pool, strays),
                           .is_blocking = true};
    if (!ledger_add_note(ledger, ENTRY_VIOLATION, violation_json(&violation), &violation.stamp.seq,
                         error))
        return false;
    VEC_PUSH(pool, violations, violation);
    return true;
}

static bool compare(Pool *pool, Ledger *ledger, Facts *facts, const GuardScan *scan, Guard *guard,
                    Error *error) {
    SCOPED_POOL(local);
    const ContractFile *contract = scan->project->baseline.contract;
    guard->contract = contract->digest;
    guard->files = FILES_KEPT;
    if (!contract->limits_effects)
        return true;

    Base base = guard->base;
    BaseChoice choice = BASE_CURRENT;
    if (!base_is_set(&base))
        choice = guarded_choose_base(&contract_facts(facts)->files, scan->change, scan->is_commit,
                                     &base);
    if (choice == BASE_BORROWED)
        guard->base = base;
    /* The snapshot itself is no base: it may hold the forbidden change already. */
    if (choice == BASE_NONE) {
        guard->files = FILES_UNJUDGED;
        return true;
    }

    /* A base that this command has taken is only staged, and must be stored before it is read. */
    if (!store_commit(&ledger->store, error))
        return false;
    Strings strays = {0};
    if (!find_strays(local, &ledger->store, scan, &base, &strays, error))
        return false;
    if (strays.count == 0)
        return true;
    guard->files = FILES_STRAYED;
    return record_strays(pool, ledger, facts, scan, &strays, error);
}

static StandingViolations list_violations(Pool *pool, const Facts *facts, const char *change,
                                          const Digest *snapshot, const char *commit) {
    StandingViolations standing = {0};
    EACH (violation, contract_facts(facts)->violations) {
        if (!violation_applies(violation, change, snapshot, commit))
            continue;
        const StandingViolation item = {.entry = violation->stamp.seq,
                                        .clause = violation->clause,
                                        .message = violation->message,
                                        .is_blocking = violation->is_blocking,
                                        .needs_principal = violation->scope == SCOPE_CHANGE};
        VEC_PUSH(pool, &standing, item);
    }
    return standing;
}

const ContractGuard CONTRACT_GUARD = {.take_base = take_base,
                                      .has_any_base = has_any_base,
                                      .has_base_for = has_base_for,
                                      .compare = compare,
                                      .violations = list_violations};
