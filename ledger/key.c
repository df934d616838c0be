#include "ledger/key.h"

#include "base/file.h"
#include "base/path.h"
#include "ledger/base64.h"

#include <openssl/evp.h>
#include <openssl/pem.h>
#include <string.h>
#include <sys/stat.h>

enum { PUBLIC_SIZE = 32, SIGNATURE_SIZE = 64 };
#define LARGEST_KEY_FILE MIB

struct Key {
    EVP_PKEY *pair;
    unsigned char public[PUBLIC_SIZE];
    Digest id;
};

static void require(bool worked) {
    if (!worked)
        die("OpenSSL cannot use Ed25519");
}

static void free_pair(void *pair) {
    EVP_PKEY_free(pair);
}

static void free_bio(void *bio) {
    BIO_vfree(bio);
}

static void free_context(void *context) {
    EVP_MD_CTX_free(context);
}

/* Takes over `pair`. NULL unless it is an Ed25519 key. */
static const Key *adopt(Pool *pool, EVP_PKEY *pair) {
    /* The SubjectPublicKeyInfo of RFC 8410, up to the key's own bytes. */
    static const unsigned char DER_HEAD[] = {0x30, 0x2a, 0x30, 0x05, 0x06, 0x03,
                                             0x2b, 0x65, 0x70, 0x03, 0x21, 0x00};
    Key *key = POOL_NEW(pool, Key);
    size_t size = PUBLIC_SIZE;
    key->pair = pair;
    pool_defer(pool, free_pair, pair);
    if (!pair || !EVP_PKEY_is_a(pair, "ED25519") ||
        EVP_PKEY_get_raw_public_key(pair, key->public, &size) != 1)
        return NULL;
    unsigned char der[sizeof DER_HEAD + PUBLIC_SIZE];
    memcpy(mempcpy(der, DER_HEAD, sizeof DER_HEAD), key->public, PUBLIC_SIZE);
    key->id = digest_of(der, sizeof der);
    return key;
}

static const char *key_path(Pool *pool, const char *home, const char *name, bool is_private) {
    return pool_printf(pool, "%s/keys/%s.%s", home, name, is_private ? "pem" : "pub");
}

static const Key *parse_pem(Pool *pool, const Buf *text, bool is_private) {
    /* A passphrase given here keeps OpenSSL from asking for one on the terminal. */
    char no_passphrase[] = "";
    BIO *bio = BIO_new_mem_buf(text->data, (int)text->size);
    require(bio != NULL);
    EVP_PKEY *pair = is_private ? PEM_read_bio_PrivateKey(bio, NULL, NULL, no_passphrase)
                                : PEM_read_bio_PUBKEY(bio, NULL, NULL, no_passphrase);
    free_bio(bio);
    return adopt(pool, pair);
}

bool key_load(Pool *pool, const char *home, const char *name, const Key **key, Error *error) {
    SCOPED_POOL(local);
    const char *path = key_path(local, home, name, true);
    struct stat status;
    Buf text;
    if (!file_read(local, path, LARGEST_KEY_FILE, &text, error))
        return FAIL_ADVISING(error,
                             "This needs the %s key that the ledger names. Restore it, or set "
                             "WARRANT_HOME to the folder that holds it.",
                             name);
    *key = parse_pem(pool, &text, true);
    explicit_bzero(text.data, text.size);
    if (stat(path, &status) != 0 || (status.st_mode & (S_IRWXG | S_IRWXO)) != 0) {
        error_set(error, "other users have access to the key %s", path);
        return FAIL_ADVISING(error, "If it is still secret: chmod 600 %s", path);
    }
    return *key || FAIL(error, "%s is not an Ed25519 private key in PEM", path);
}

static bool save_pem(const char *path, const Key *key, bool is_private, Error *error) {
    SCOPED_POOL(local);
    BIO *bio = BIO_new(BIO_s_secmem());
    pool_defer(local, free_bio, bio);
    require(bio && (is_private ? PEM_write_bio_PrivateKey(bio, key->pair, NULL, NULL, 0, NULL, NULL)
                               : PEM_write_bio_PUBKEY(bio, key->pair)) == 1);
    BUF_MEM *written = NULL;
    require(BIO_get_mem_ptr(bio, &written) == 1 && written);
    const Buf text = {.data = written->data, .size = written->length};
    return is_private ? file_save(path, &text, 0600, DRAFT_KEEP_EXISTING, error)
                      : file_save(path, &text, 0644, DRAFT_REPLACE, error);
}

bool key_load_or_make(Pool *pool, const char *home, const char *name, const Key **key,
                      Error *error) {
    SCOPED_POOL(local);
    const char *path = key_path(local, home, name, true);
    if (!file_exists(path)) {
        const Key *made = adopt(local, EVP_PKEY_Q_keygen(NULL, NULL, "ED25519"));
        require(made != NULL);
        if (!folder_make(path_parent(local, path), 0700, error) ||
            !save_pem(path, made, true, error) || !file_sync(home, error))
            return false;
    }
    /* Read back, since another process may have made its key first. */
    return key_load(pool, home, name, key, error) &&
           (key_is_kept(home, name, key_id(*key)) ||
            save_pem(key_path(local, home, name, false), *key, false, error));
}

bool key_is_kept(const char *home, const char *name, const Digest *id) {
    SCOPED_POOL(local);
    Error absent;
    Buf text;
    if (!file_read(local, key_path(local, home, name, false), LARGEST_KEY_FILE, &text, &absent))
        return false;
    const Key *key = parse_pem(local, &text, false);
    return key && digest_equal(&key->id, id);
}

const char *key_public_text(Pool *pool, const Key *key) {
    return base64_encode(pool, key->public, PUBLIC_SIZE);
}

const Key *key_from_public_text(Pool *pool, const char *text) {
    Buf raw;
    if (!base64_decode(pool, text, &raw) || raw.size != PUBLIC_SIZE)
        return NULL;
    return adopt(pool, EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, NULL,
                                                   (const unsigned char *)raw.data, raw.size));
}

const Digest *key_id(const Key *key) {
    return &key->id;
}

static EVP_MD_CTX *new_context(Pool *pool) {
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    require(context != NULL);
    pool_defer(pool, free_context, context);
    return context;
}

const char *key_sign(Pool *pool, const Key *key, const Buf *message) {
    SCOPED_POOL(local);
    EVP_MD_CTX *context = new_context(local);
    unsigned char signature[SIGNATURE_SIZE];
    size_t size = sizeof signature;
    require(EVP_DigestSignInit(context, NULL, NULL, NULL, key->pair) == 1 &&
            EVP_DigestSign(context, signature, &size, (const unsigned char *)message->data,
                           message->size) == 1);
    return base64_encode(pool, signature, size);
}

bool key_verifies(const Key *key, const Buf *message, const char *signature) {
    SCOPED_POOL(local);
    EVP_MD_CTX *context = new_context(local);
    Buf raw;
    return base64_decode(local, signature, &raw) &&
           EVP_DigestVerifyInit(context, NULL, NULL, NULL, key->pair) == 1 &&
           EVP_DigestVerify(context, (const unsigned char *)raw.data, raw.size,
                            (const unsigned char *)message->data, message->size) == 1;
}
