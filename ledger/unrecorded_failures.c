#include "ledger/unrecorded_failures.h"

#include "base/path.h"
#include "ledger/envelope.h"
#include "ledger/line_scan.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

static const char *folder_of(Pool *pool, const Store *store) {
    return path_join(pool, store->path, "unrecorded");
}

/* The evidence is not signed yet, since it must have the same signer as its entry. */
static json_t *failure_json(const Store *store, const Verification *about,
                            const Evidence *evidence) {
    SCOPED_POOL(local);
    Verification verification = *about;
    json_t *objects = json_build("[]");

    verification.is_partial = true;
    VEC_PUSH(local, &verification.findings, evidence_finding(evidence));
    if (store->touched)
        EACH (object, *store->touched)
            json_push(objects, json_string(object->text));
    return json_build("{so so so}", "data", verification_json(&verification), "statement",
                      evidence_statement(evidence, &about->snapshot), "objects", objects);
}

bool unrecorded_keep(Pool *pool, Store *store, const Verification *about, const Evidence *evidence,
                     Unrecorded *failure, Error *error) {
    SCOPED_POOL(local);
    const Buf bytes = json_canonical(local, failure_json(store, about, evidence));
    const Digest name = digest_of(bytes.data, bytes.size);
    const char *folder = folder_of(local, store);
    const char *path = path_join(pool, folder, digest_hex(&name));
    Draft *draft = NULL;

    /* The objects come first, so that whoever records the failure finds the files that it names. */
    if (!store_commit(store, error))
        return false;
    if (!folder_make(folder, 0777, error))
        return false;
    if (!draft_start(local, path, 0666, &draft, error))
        return false;

    /* Lock the file before it gets its name, so that no other process ever finds it unlocked. */
    if (flock(draft->fd, LOCK_EX) != 0)
        return FAIL_ERRNO(error, "cannot write %s", path);
    if (!fd_write(draft->fd, bytes.data, bytes.size))
        return FAIL_ERRNO(error, "cannot write %s", path);
    if (!draft_finish(draft, DRAFT_REPLACE, error))
        return false;

    /* The folder "unrecorded" may be new, and its name lasts only once its parent is synced. */
    if (!file_sync(store->path, error))
        return false;
    *failure = (Unrecorded){.path = path, .lock = fd_take(&draft->fd)};
    return true;
}

void unrecorded_release(Unrecorded *failure) {
    if (failure->path)
        fd_close(&failure->lock);
}

bool unrecorded_withdraw(Unrecorded *failure, Error *error) {
    if (!failure->path)
        return true;

    /* Remove the file before unlocking it, or another process could record it in between. */
    if (unlink(failure->path) != 0 && errno != ENOENT)
        return FAIL_ERRNO(error, "cannot remove %s", failure->path);
    unrecorded_release(failure);
    failure->path = NULL;
    return true;
}

/* A failure waits to be recorded if its file exists and its writer no longer holds the lock. */
static bool is_waiting(int folder, const char *name, bool *waits, Error *error) {
    SCOPED_FD int fd = openat(folder, name, O_RDONLY | O_CLOEXEC);
    struct stat status;

    *waits = false;
    if (fd < 0 && errno == ENOENT)
        return true;
    if (fd < 0)
        return FAIL_ERRNO(error, "cannot open %s", name);
    if (flock(fd, LOCK_SH | LOCK_NB) != 0) {
        if (errno == EWOULDBLOCK)
            return true;
        return FAIL_ERRNO(error, "cannot lock %s", name);
    }

    /* The writer may have withdrawn the failure since the open. The file then has no name left. */
    if (fstat(fd, &status) != 0)
        return FAIL_ERRNO(error, "cannot read %s", name);
    *waits = status.st_nlink > 0;
    return true;
}

static bool list_waiting(Pool *pool, const Store *store, Strings *paths, Error *error) {
    const char *path = folder_of(pool, store);
    SCOPED_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    Strings names = {0};

    *paths = (Strings){0};
    if (folder < 0 && errno == ENOENT)
        return true;
    if (folder < 0 || !folder_list(pool, folder, SIZE_MAX, &names))
        return FAIL_ERRNO(error, "cannot list %s", path);
    EACH (name, names) {
        /* Drafts and strangers' files have other names. */
        Digest digest;
        const bool is_ours = digest_parse(pool_printf(pool, "sha256:%s", *name), &digest);
        bool waits = false;
        if (is_ours && !is_waiting(folder, *name, &waits, error))
            return false;
        if (waits)
            VEC_PUSH(pool, paths, path_join(pool, path, *name));
    }
    return true;
}

/* The remote gets the objects that the failure's own run could not push. */
static void touch_objects(Store *store, const Strings *objects) {
    Digest digest;
    EACH (object, *objects)
        if (store->touched && digest_parse(*object, &digest))
            VEC_PUSH(store->pool, store->touched, digest);
}

/* These files are not signed, and the examiner's key is about to sign what they say. So they may
 * say nothing that could help a snapshot. */
static bool tells_only_a_failure(json_t *data, const json_t *statement) {
    SCOPED_POOL(local);
    const json_t *results = json_object_get(data, "results");
    const char *verdict = "";
    LineScan scan;

    if (json_array_size(results) != 1)
        return false;
    if (!json_get_text(json_object_get(statement, "predicate"), "result", &verdict))
        return false;
    const Buf bytes = json_canonical(local, json_incref(data));
    line_scan_data((JsonSpan){bytes.data, bytes.data + bytes.size}, &scan);
    const bool is_failure = same(verdict, "FAILED") && line_scan_failures(local, &scan).count == 1;
    const bool answers_attempts = scan.hidden == HIDDEN_PASSED || scan.hidden == HIDDEN_BLOCKED;
    const bool has_guard = scan.guard.contract.text[0] != '\0';
    return is_failure && scan.is_partial && !answers_attempts && !has_guard;
}

static bool fail_not_ours(const char *path, Error *error) {
    error_set(error, "%s is no failure that warrant has written", path);
    return FAIL_ADVISING(error, "Find out who has put it there, and remove it.");
}

static bool record_one(Ledger *ledger, const char *path, Error *error) {
    SCOPED_POOL(local);
    const Key *key = NULL;
    json_t *failure = NULL;
    Strings objects;
    Digest evidence;
    Buf bytes;

    if (!file_read(local, path, ENTRY_LONGEST, &bytes, error))
        return false;
    if (!json_read_canonical(local, bytes.data, bytes.size, &failure, error))
        return FAIL_WITHIN(error, "%s", path);
    json_t *data = json_object_get(failure, "data");
    json_t *statement = json_object_get(failure, "statement");
    json_t *result = json_array_get(json_object_get(data, "results"), 0);
    if (!tells_only_a_failure(data, statement))
        return fail_not_ours(path, error);
    if (!json_get_strings(local, failure, "objects", &objects))
        return fail_not_ours(path, error);
    if (!ledger_key(ledger, ROLE_EXAMINER, &key, error))
        return false;

    const Buf envelope = envelope_seal(local, ENVELOPE_IN_TOTO, json_incref(statement), key);
    if (!store_put(&ledger->store, envelope.data, envelope.size, &evidence, error))
        return false;
    json_put(result, "evidence", json_string(evidence.text));
    touch_objects(&ledger->store, &objects);
    if (!ledger_add_note(ledger, ENTRY_VERIFY, json_incref(data), NULL, error))
        return false;

    /* Remove the file last: a crash may record a failure twice, but can never lose it. */
    if (unlink(path) != 0)
        return FAIL_ERRNO(error, "cannot remove %s", path);
    return true;
}

/* The failures are listed again under the ledger's lock, so that no two writers record the same
 * one. */
static bool record_all(Ledger *ledger, Error *error) {
    SCOPED_POOL(local);
    Strings paths;

    if (!ledger_open(ledger, LEDGER_WRITE, (LedgerVisitor){0}, error))
        return false;
    if (!list_waiting(local, &ledger->store, &paths, error))
        return false;
    EACH (path, paths)
        if (!record_one(ledger, *path, error))
            return false;
    return true;
}

bool unrecorded_flush(Ledger *ledger, Error *error) {
    SCOPED_POOL(local);
    Strings paths;

    if (!list_waiting(local, &ledger->store, &paths, error))
        return false;
    if (paths.count == 0)
        return true;
    unsigned tries = 0;
    bool is_recorded = false;
    do
        is_recorded = record_all(ledger, error);
    while (!is_recorded && ledger_try_again(&tries, error));
    ledger_close(ledger);
    return is_recorded;
}
