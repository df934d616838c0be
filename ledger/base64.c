#include "ledger/base64.h"

#include <limits.h>
#include <openssl/evp.h>
#include <string.h>

const char *base64_encode(Pool *pool, const void *bytes, size_t size) {
    if (size > INT_MAX / 2)
        die("too much to encode");
    unsigned char *text = pool_alloc(pool, size / 3 * 4 + 5, 1);
    (void)EVP_EncodeBlock(text, bytes, (int)size); /* it returns only the length */
    return (const char *)text;
}

bool base64_decode(Pool *pool, const char *text, Buf *bytes) {
    const size_t length = strlen(text);
    if (length == 0 || length % 4 != 0 || length > INT_MAX / 2)
        return false;
    Buf decoded = buf_new(pool);
    const int size = EVP_DecodeBlock((unsigned char *)buf_reserve(&decoded, length),
                                     (const unsigned char *)text, (int)length);
    const int padding = (text[length - 1] == '=') + (text[length - 2] == '=');
    if (size < padding)
        return false;
    buf_set_size(&decoded, (size_t)(size - padding));
    /* OpenSSL accepts several spellings of the same bytes. Only the one that we write will do. */
    if (!same(base64_encode(pool, decoded.data, decoded.size), text))
        return false;
    *bytes = decoded;
    return true;
}
