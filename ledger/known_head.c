#include "ledger/known_head.h"

#include "base/file.h"
#include "base/path.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

#define FOLDER "ledgers"
#define BY_PATH ".json"
#define BY_IDENTITY ".head"

static const char *file_for(Pool *pool, const char *home, const Digest *name, const char *ending) {
    return pool_printf(pool, "%s/" FOLDER "/%s%s", home, digest_hex(name), ending);
}

static const char *file_for_path(Pool *pool, const char *home, const char *folder) {
    const Digest name = digest_of(folder, strlen(folder));
    return file_for(pool, home, &name, BY_PATH);
}

static bool parse_head_file(Pool *pool, const json_t *value, ChainHead *chain,
                            const char **folder) {
    const char *encoded = NULL;
    if (!json_get_digest(value, "first", &chain->first))
        return false;
    if (!json_get_digest(value, "head", &chain->head))
        return false;
    if (!json_get_count(value, "entries", &chain->count))
        return false;
    if (!json_get_text(value, "ledger", &encoded))
        return false;
    *folder = text_percent_decode(pool, encoded);
    return chain->count > 0;
}

static bool fail_damaged(const char *path, Error *error) {
    error_set(error, "%s, this machine's memory of the ledger, is damaged", path);
    return FAIL_ADVISING(error, "If you trust the ledger as it is, delete that file.");
}

/* A file that does not exist gives a head whose count is 0. */
static bool read_head_file(Pool *pool, const char *path, ChainHead *chain, const char **folder,
                           Error *error) {
    SCOPED_POOL(local);
    Buf text;
    json_t *value = NULL;
    ChainHead read = {0};

    *chain = read;
    if (!file_exists(path))
        return true;
    if (!file_read(local, path, MIB, &text, error))
        return false;
    if (!json_read_canonical(local, text.data, text.size, &value, error))
        return fail_damaged(path, error);
    if (!parse_head_file(pool, value, &read, folder))
        return fail_damaged(path, error);
    *chain = read;
    return true;
}

bool known_head_recall(const char *home, const char *folder, ChainHead *chain, Error *error) {
    SCOPED_POOL(local);
    const char *written_in = NULL;
    return read_head_file(local, file_for_path(local, home, folder), chain, &written_in, error);
}

bool known_head_of_identity(Pool *pool, const char *home, const Digest *identity, LedgerCopy *copy,
                            Error *error) {
    const char *path = file_for(pool, home, identity, BY_IDENTITY);
    return read_head_file(pool, path, &copy->chain, &copy->folder, error);
}

bool known_head_of_all_paths(Pool *pool, const char *home, LedgerCopies *copies, Error *error) {
    const char *path = path_join(pool, home, FOLDER);
    SCOPED_FD int folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    Strings names = {0};

    *copies = (LedgerCopies){0};
    if (folder < 0 && errno == ENOENT)
        return true;
    if (folder < 0 || !folder_list(pool, folder, SIZE_MAX, &names))
        return FAIL_ERRNO(error, "cannot list %s", path);
    EACH (name, names) {
        LedgerCopy copy = {0};
        Error damaged;
        if (fnmatch("*" BY_PATH, *name, 0) != 0)
            continue;
        if (read_head_file(pool, path_join(pool, path, *name), &copy.chain, &copy.folder, &damaged))
            VEC_PUSH(pool, copies, copy);
    }
    return true;
}

json_t *known_head_json(const ChainHead *chain) {
    return json_build("{so ss ss}", "entries", json_count(chain->count), "first", chain->first.text,
                      "head", chain->head.text);
}

static bool write_head_file(const char *path, const char *folder, const ChainHead *chain,
                            Error *error) {
    SCOPED_POOL(local);
    json_t *value = known_head_json(chain);
    json_put(value, "ledger", json_string(text_percent_encode(local, folder)));
    const Buf text = json_canonical(local, value);
    return file_save(path, &text, 0600, DRAFT_REPLACE, error);
}

bool known_head_keep(const char *home, const Digest *identity, const Strings *folders,
                     const ChainHead *chain, Error *error) {
    SCOPED_POOL(local);
    if (!folder_make(path_join(local, home, FOLDER), 0700, error))
        return false;
    if (!write_head_file(file_for(local, home, identity, BY_IDENTITY), folders->items[0], chain,
                         error))
        return false;
    EACH (folder, *folders)
        if (!write_head_file(file_for_path(local, home, *folder), *folder, chain, error))
            return false;
    return true;
}

bool known_head_lock_path(Pool *pool, const char *home, const Digest *identity, const char **path,
                          Error *error) {
    *path = file_for(pool, home, identity, ".lock");
    return folder_make(path_parent(pool, *path), 0700, error);
}

bool known_head_free_path(const char *home, const char *folder, Error *error) {
    SCOPED_POOL(local);
    ChainHead chain;

    if (!known_head_recall(home, folder, &chain, error))
        return false;
    if (chain.count == 0)
        return true;

    /* The file is renamed, not removed, so that known_head_of_all_paths still finds its head. */
    const char *path = file_for_path(local, home, folder);
    if (rename(path, file_for(local, home, &chain.head, BY_PATH)) != 0)
        return FAIL_ERRNO(error, "cannot rename %s", path);
    return true;
}
