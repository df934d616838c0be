#include "examiner/record/guarded_files.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "examiner/source/source.h"

enum { MOST_NAMED = 10 };

bool guard_list(Pool *pool, const Tree *tree, json_t **listing, Error *error) {
    SCOPED_POOL(local);
    Hasher *hasher = hasher_new(local);
    *listing = json_own(pool, json_build("{}"));
    EACH (file, tree->files) {
        if (file->kind != FILE_LINK && !tree_read(tree, file, hasher_sink(hasher), error))
            return false;
        const Digest digest = hasher_finish(hasher);
        listing_add(*listing, file, &digest);
    }
    return true;
}

bool guard_is_needed(const Baseline *baseline) {
    return baseline->contract && baseline->contract->limits_effects;
}

static bool put_listing(Store *store, json_t *listing, Digest *digest, Error *error) {
    SCOPED_POOL(local);
    const Buf bytes = json_canonical(local, json_incref(listing));
    return store_put(store, bytes.data, bytes.size, digest, error);
}

/* Without a commit that can be read, commits are held to the folder, which is stricter. */
bool guard_begin(const GuardScan *sighting, Store *store, Base *base, Error *error) {
    SCOPED_POOL(local);
    const Tree *head = NULL;
    json_t *listing = NULL;
    Error none;
    *base = (Base){0};
    if (!put_listing(store, sighting->listing, sighting->is_commit ? &base->commit : &base->folder,
                     error))
        return false;
    if (sighting->is_commit || !file_exists(path_join(local, sighting->workspace, ".git")) ||
        !source_list(local, sighting->project,
                     (Source){.workspace = sighting->workspace, .rev = "HEAD"}, &head, &none))
        return interrupt_check(error);
    return guard_list(local, head, &listing, error) &&
           put_listing(store, listing, &base->commit, error);
}

/* A commit lacks the folder's ignored files, and may or may not have its uncommitted edits. So each
 * of its files may be as in either. */
static bool find_strays(Pool *pool, const Store *store, const GuardScan *sighting, const Base *base,
                        Strings *strays, Error *error) {
    const bool has_folder = base->folder.text[0] != '\0';
    json_t *first = NULL;
    json_t *second = NULL;
    if (!store_get_json(pool, store, has_folder ? &base->folder : &base->commit, &first, error) ||
        (has_folder && sighting->is_commit && base->commit.text[0] != '\0' &&
         !store_get_json(pool, store, &base->commit, &second, error))) {
        error_add_context(error, "the list of the files with which this change began");
        return FAIL_ADVISING(
            error,
            "Restore it from a backup, or let `warrant reopen --violations` make a new one.");
    }
    const Strings paths = listing_differences(pool, first, sighting->listing);
    EACH (path, paths) {
        json_t *now = json_object_get(sighting->listing, *path);
        json_t *other = json_object_get(second, *path);
        if (!contract_allows_write(sighting->project->baseline.contract,
                                   text_percent_decode(pool, *path)) &&
            !(second && (now == other || json_equal(now, other))))
            VEC_PUSH(pool, strays, *path);
    }
    return true;
}

static bool record_strays(Pool *pool, Ledger *ledger, Facts *facts, const GuardScan *sighting,
                          Strings strays, Error *error) {
    const size_t count = strays.count;
    EACH (known, facts->violations)
        if (known->scope == SCOPE_SNAPSHOT &&
            violation_applies(known, sighting->change, &sighting->snapshot, NULL))
            return true;
    strays.count = count < MOST_NAMED ? count : MOST_NAMED;
    Violation violation = {.change = sighting->change,
                           .snapshot = sighting->snapshot,
                           .scope = SCOPE_SNAPSHOT,
                           .clause = "filesystem.write",
                           .message = pool_printf(pool, "%s changed that may not be written: %s%s",
                                                  text_count(pool, count, "path"),
                                                  strings_join(pool, &strays, ", "),
                                                  count > strays.count ? ", ..." : ""),
                           .is_blocking = true};
    if (!ledger_add_note(ledger, ENTRY_VIOLATION, violation_json(&violation), &violation.stamp.seq,
                         error))
        return false;
    VEC_PUSH(pool, &facts->violations, violation);
    return true;
}

bool guard_judge(Pool *pool, Ledger *ledger, Facts *facts, const GuardScan *sighting, Guard *guard,
                 Error *error) {
    SCOPED_POOL(local);
    const Baseline *baseline = &sighting->project->baseline;
    Base base = guard->base;
    Strings strays = {0};
    if (!baseline->contract)
        return true;
    guard->contract = baseline->contract->digest;
    guard->files = FILES_KEPT;
    if (!guard_is_needed(baseline))
        return true;
    const BaseChoice choice = base_is_set(&base) ? BASE_CURRENT
                                                 : guarded_choose_base(facts, sighting->change,
                                                                       sighting->is_commit, &base);
    if (choice == BASE_BORROWED)
        guard->base = base;
    /* The snapshot itself is no base: it may hold the forbidden change already. */
    if (choice == BASE_NONE) {
        guard->files = FILES_UNJUDGED;
        return true;
    }
    if (!store_commit(&ledger->store, error) ||
        !find_strays(local, &ledger->store, sighting, &base, &strays, error))
        return false;
    guard->files = strays.count > 0 ? FILES_STRAYED : FILES_KEPT;
    return strays.count == 0 || record_strays(pool, ledger, facts, sighting, strays, error);
}
