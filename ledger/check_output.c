#include "ledger/check_output.h"

#include <string.h>
#include <unistd.h>

#define SALT_START "\nwarrant: salt "

enum { SALT_BYTES = 16, SALT_LINE_SIZE = sizeof SALT_START - 1 + 2 * (size_t)SALT_BYTES + 1 };

bool output_put(Store *store, const CheckLabel *check, const Buf *output, Digest *digest,
                Error *error) {
    SCOPED_POOL(local);
    unsigned char salt[SALT_BYTES];

    if (!check->hidden)
        return store_put(store, output->data, output->size, digest, error);
    if (getentropy(salt, sizeof salt) != 0)
        return FAIL_ERRNO(error, "cannot get random bytes");
    Buf salted = buf_new(local);
    buf_add(&salted, output->data, output->size);
    buf_printf(&salted, SALT_START "%s\n", digest_spell(local, salt, sizeof salt));
    return store_put(store, salted.data, salted.size, digest, error);
}

bool output_get(Pool *pool, const Store *store, const Digest *digest, Buf *output, Error *error) {
    if (!store_get(pool, store, digest, output, error))
        return false;
    if (output->size < SALT_LINE_SIZE)
        return true;
    const size_t size = output->size - SALT_LINE_SIZE;
    if (starts_with(output->data + size, SALT_START))
        buf_set_size(output, size);
    return true;
}
