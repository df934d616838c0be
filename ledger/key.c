#include "ledger/key.h"

#include "ledger/base64.h"

#include <openssl/evp.h>
#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <string.h>

/* OpenSSL's own 2,048 would let a thief try millions of passphrases a second. */
enum { PASSPHRASE_ROUNDS = 600000 };

struct Key {
    EVP_PKEY *pair;
    unsigned char public[KEY_PUBLIC_SIZE];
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
    size_t size = KEY_PUBLIC_SIZE;
    key->pair = pair;
    pool_defer(pool, free_pair, pair);
    if (!pair || !EVP_PKEY_is_a(pair, "ED25519"))
        return NULL;
    if (EVP_PKEY_get_raw_public_key(pair, key->public, &size) != 1)
        return NULL;

    unsigned char der[sizeof DER_HEAD + KEY_PUBLIC_SIZE];
    memcpy(mempcpy(der, DER_HEAD, sizeof DER_HEAD), key->public, KEY_PUBLIC_SIZE);
    key->id = digest_of(der, sizeof der);
    return key;
}

const Key *key_generate(Pool *pool) {
    const Key *key = adopt(pool, EVP_PKEY_Q_keygen(NULL, NULL, "ED25519"));
    require(key != NULL);
    return key;
}

static BIO *own_bio(Pool *pool, BIO *bio) {
    require(bio != NULL);
    pool_defer(pool, free_bio, bio);
    return bio;
}

/* A passphrase is always given, since OpenSSL would otherwise ask for one itself. */
const Key *key_from_private_pem(Pool *pool, const Buf *pem, const char *passphrase) {
    SCOPED_POOL(local);
    BIO *bio = own_bio(local, BIO_new_mem_buf(pem->data, (int)pem->size));
    char *copy = pool_printf(local, "%s", passphrase);
    EVP_PKEY *pair = PEM_read_bio_PrivateKey(bio, NULL, NULL, copy);
    explicit_bzero(copy, strlen(copy));
    return adopt(pool, pair);
}

const Key *key_from_public_pem(Pool *pool, const Buf *pem) {
    SCOPED_POOL(local);
    char no_passphrase[] = "";
    BIO *bio = own_bio(local, BIO_new_mem_buf(pem->data, (int)pem->size));
    return adopt(pool, PEM_read_bio_PUBKEY(bio, NULL, NULL, no_passphrase));
}

/* What was written to a memory BIO, as a terminated text that the BIO still owns. */
static Buf written_to(BIO *bio) {
    BUF_MEM *written = NULL;
    require(BIO_write(bio, "", 1) == 1);
    require(BIO_get_mem_ptr(bio, &written) == 1);
    require(written != NULL);
    return (Buf){.data = written->data, .size = written->length - 1};
}

Buf key_private_pem(Pool *pool, const Key *key, const char *passphrase) {
    BIO *bio = own_bio(pool, BIO_new(BIO_s_secmem()));
    PKCS8_PRIV_KEY_INFO *plain = EVP_PKEY2PKCS8(key->pair);

    require(plain != NULL);
    if (passphrase) {
        X509_SIG *locked =
            PKCS8_encrypt(-1, EVP_aes_256_cbc(), passphrase, -1, NULL, 0, PASSPHRASE_ROUNDS, plain);
        require(locked != NULL);
        require(PEM_write_bio_PKCS8(bio, locked) == 1);
        X509_SIG_free(locked);
    } else {
        require(PEM_write_bio_PKCS8_PRIV_KEY_INFO(bio, plain) == 1);
    }
    PKCS8_PRIV_KEY_INFO_free(plain);
    return written_to(bio);
}

Buf key_public_pem(Pool *pool, const Key *key) {
    BIO *bio = own_bio(pool, BIO_new(BIO_s_mem()));
    require(PEM_write_bio_PUBKEY(bio, key->pair) == 1);
    return written_to(bio);
}

const unsigned char *key_public_bytes(const Key *key) {
    return key->public;
}

const char *key_public_text(Pool *pool, const Key *key) {
    return base64_encode(pool, key->public, KEY_PUBLIC_SIZE);
}

const Key *key_from_public_text(Pool *pool, const char *text) {
    Buf raw;
    if (!base64_decode(pool, text, &raw) || raw.size != KEY_PUBLIC_SIZE)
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
    unsigned char signature[KEY_SIGNATURE_SIZE];
    size_t size = sizeof signature;
    require(EVP_DigestSignInit(context, NULL, NULL, NULL, key->pair) == 1);
    require(EVP_DigestSign(context, signature, &size, (const unsigned char *)message->data,
                           message->size) == 1);
    return base64_encode(pool, signature, size);
}

bool key_verifies(const Key *key, const Buf *message, const char *signature) {
    SCOPED_POOL(local);
    EVP_MD_CTX *context = new_context(local);
    Buf raw;

    if (!base64_decode(local, signature, &raw))
        return false;
    if (EVP_DigestVerifyInit(context, NULL, NULL, NULL, key->pair) != 1)
        return false;
    return EVP_DigestVerify(context, (const unsigned char *)raw.data, raw.size,
                            (const unsigned char *)message->data, message->size) == 1;
}
