#include "ledger/keyring.h"

#include "base/common_types.h"
#include "base/file.h"
#include "base/path.h"
#include "ledger/passphrase.h"

#include <fcntl.h>
#include <string.h>

#define LARGEST_KEY_FILE MIB
enum { MOST_FILES = 10000 };

static bool is_from_variable(const Keyring *keyring, const char *name) {
    return keyring->machine_file && same(name, KEY_MACHINE);
}

const char *keyring_path(Pool *pool, const Keyring *keyring, const char *name) {
    return is_from_variable(keyring, name)
               ? keyring->machine_file
               : pool_printf(pool, "%s/keys/%s.pem", keyring->home, name);
}

static const char *public_path(Pool *pool, const Keyring *keyring, const char *name) {
    return pool_printf(pool, "%s/keys/%s.pub", keyring->home, name);
}

bool keyring_has(const Keyring *keyring, const char *name) {
    SCOPED_POOL(local);
    return is_from_variable(keyring, name) || file_exists(keyring_path(local, keyring, name)) ||
           file_exists(public_path(local, keyring, name));
}

static void wipe(void *text) {
    explicit_bzero(((Buf *)text)->data, ((Buf *)text)->size);
}

static bool read_pem(Pool *pool, const char *path, const Buf **pem, Error *error) {
    Buf *text = POOL_NEW(pool, Buf);
    if (!file_read(pool, path, LARGEST_KEY_FILE, text, error))
        return false;
    pool_defer(pool, wipe, text);
    *pem = text;
    return true;
}

static bool is_locked(const Buf *pem) {
    return strstr(pem->data, "BEGIN ENCRYPTED PRIVATE KEY") != NULL;
}

bool keyring_read_public(Pool *pool, const char *path, const Key **key, Error *error) {
    SCOPED_POOL(local);
    const Buf *pem = NULL;

    if (!read_pem(local, path, &pem, error))
        return false;
    if (strstr(pem->data, "PRIVATE KEY")) {
        error_set(error, "%s is a private key, which should stay with its owner", path);
        return FAIL_ADVISING(error, "`warrant key export NAME` prints the public one.");
    }
    const char *first = strstr(pem->data, "-----BEGIN");
    if (first && strstr(first + 1, "-----BEGIN"))
        return FAIL(error, "%s holds several keys; give one", path);
    *key = key_from_public_pem(pool, pem);
    if (!*key)
        return FAIL(error, "%s is not an Ed25519 public key in PEM", path);
    return true;
}

static bool fail_not_a_key(const char *path, Error *error) {
    return FAIL(error, "%s is not an Ed25519 private key in PEM", path);
}

bool keyring_look(Pool *pool, const Keyring *keyring, const char *name, KeptKey *kept,
                  Error *error) {
    SCOPED_POOL(local);
    const char *path = keyring_path(local, keyring, name);
    const Buf *pem = NULL;

    *kept = (KeptKey){.name = name,
                      .has_private = is_from_variable(keyring, name) || file_exists(path)};
    if (kept->has_private && !read_pem(local, path, &pem, error))
        return false;
    kept->is_locked = pem && is_locked(pem);
    if (pem && !kept->is_locked) {
        kept->key = key_from_private_pem(pool, pem, "");
        if (!kept->key)
            return fail_not_a_key(path, error);
        return true;
    }
    if (is_from_variable(keyring, name))
        return FAIL(error, "%s has a passphrase, which a machine's key cannot", path);
    return keyring_read_public(pool, public_path(local, keyring, name), &kept->key, error);
}

static Strings names_in(Pool *pool, const Keyring *keyring) {
    SCOPED_FD int folder =
        open(path_join(pool, keyring->home, "keys"), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    Strings files = {0};
    Strings names = {0};

    if (keyring->machine_file)
        VEC_PUSH(pool, &names, KEY_MACHINE);
    if (folder < 0 || !folder_list(pool, folder, MOST_FILES, &files))
        return names;
    EACH (file, files) {
        const char *dot = strrchr(*file, '.');
        const char *name = dot ? pool_copy(pool, *file, (size_t)(dot - *file)) : "";
        const bool is_key_file = is_identifier(name) && (same(dot, ".pem") || same(dot, ".pub"));
        if (is_key_file && !strings_has(&names, name))
            VEC_PUSH(pool, &names, name);
    }
    strings_sort(&names);
    return names;
}

KeptKeys keyring_list(Pool *pool, const Keyring *keyring) {
    const Strings names = names_in(pool, keyring);
    KeptKeys keys = {0};

    EACH (name, names) {
        KeptKey kept;
        Error unusable;
        if (keyring_look(pool, keyring, *name, &kept, &unusable))
            VEC_PUSH(pool, &keys, kept);
    }
    return keys;
}

bool keyring_any_locked(const Keyring *keyring) {
    SCOPED_POOL(local);
    const Strings names = names_in(local, keyring);

    EACH (name, names) {
        const Buf *pem = NULL;
        Error unusable;
        if (!read_pem(local, keyring_path(local, keyring, *name), &pem, &unusable))
            continue;
        if (is_locked(pem))
            return true;
    }
    return false;
}

/* Fails if other users have access to a private key. A key that WARRANT_MACHINE_KEY names is
 * exempt: a CI system sets the mode of that file, often in a read-only mount. */
static bool check_private(const Keyring *keyring, const char *name, const char *path,
                          Error *error) {
    struct stat status;
    if (is_from_variable(keyring, name))
        return true;
    if (stat(path, &status) == 0 && (status.st_mode & (S_IRWXG | S_IRWXO)) == 0)
        return true;
    error_set(error, "other users have access to the key %s", path);
    return FAIL_ADVISING(error, "If it is still secret: chmod 600 %s", path);
}

bool keyring_load(Pool *pool, const Keyring *keyring, const char *name, const Key **key,
                  Error *error) {
    SCOPED_POOL(local);
    const char *path = keyring_path(local, keyring, name);
    const char *passphrase = "";
    const Buf *pem = NULL;

    if (!read_pem(local, path, &pem, error))
        return false;
    if (!check_private(keyring, name, path, error))
        return false;
    if (is_locked(pem) && !passphrase_ask(local, name, PASSPHRASE_KNOWN, &passphrase, error))
        return false;
    *key = key_from_private_pem(pool, pem, passphrase);
    if (*key)
        return true;
    if (is_locked(pem))
        return FAIL(error, "that is not the passphrase of %s", path);
    return fail_not_a_key(path, error);
}

static bool save_private(const Keyring *keyring, const char *name, const Buf *pem, Error *error) {
    SCOPED_POOL(local);
    const char *path = keyring_path(local, keyring, name);

    if (!folder_make(path_parent(local, path), 0700, error))
        return false;

    /* Never replace a private key: another process may have signed with it already. */
    if (!file_save(path, pem, 0600, DRAFT_KEEP_EXISTING, error))
        return false;

    /* The folder "keys" may be new, and its name lasts only once its parent is synced. */
    return file_sync(keyring->home, error);
}

static bool save_public(const Keyring *keyring, const char *name, const Key *key, Error *error) {
    SCOPED_POOL(local);
    const char *path = public_path(local, keyring, name);
    const Buf pem = key_public_pem(local, key);
    const Key *saved = NULL;
    const bool is_readable = keyring_read_public(local, path, &saved, error);
    if (is_readable && digest_equal(key_id(saved), key_id(key)))
        return true;
    return file_save(path, &pem, 0644, DRAFT_REPLACE, error);
}

static bool fail_name_taken(const Keyring *keyring, const char *name, Error *error) {
    return FAIL(error, "there is a key named %s already, in %s", name,
                is_from_variable(keyring, name) ? keyring->machine_file : keyring->home);
}

bool keyring_make(Pool *pool, const Keyring *keyring, const char *name, const char *passphrase,
                  const Key **key, Error *error) {
    SCOPED_POOL(local);
    if (keyring_has(keyring, name))
        return fail_name_taken(keyring, name, error);
    *key = key_generate(pool);
    const Buf pem = key_private_pem(local, *key, passphrase);
    const Buf *saved = NULL;
    if (!save_private(keyring, name, &pem, error))
        return false;

    /* Read the key back, since another process may have taken the name meanwhile. */
    if (!read_pem(local, keyring_path(local, keyring, name), &saved, error))
        return false;
    if (!same(saved->data, pem.data))
        return fail_name_taken(keyring, name, error);
    return save_public(keyring, name, *key, error);
}

bool keyring_load_or_make(Pool *pool, const Keyring *keyring, const char *name, const Key **key,
                          Error *error) {
    SCOPED_POOL(local);
    if (is_from_variable(keyring, name))
        return keyring_load(pool, keyring, name, key, error);

    /* Look for the public half first. It is saved second, so if another process is making the key
     * right now, this order cannot mistake it for a key whose private half is gone. */
    const bool had_public = file_exists(public_path(local, keyring, name));
    if (!file_exists(keyring_path(local, keyring, name))) {
        if (had_public)
            return FAIL(error, "%s holds only the public half of the key %s", keyring->home, name);
        const Buf pem = key_private_pem(local, key_generate(local), NULL);
        if (!save_private(keyring, name, &pem, error))
            return false;
    }

    /* Read back, since another process may have made its key first. */
    if (!keyring_load(pool, keyring, name, key, error))
        return false;
    return save_public(keyring, name, *key, error);
}
