#include "policy/salt.h"

#include "base/path.h"
#include "base/text.h"

#include <string.h>
#include <unistd.h>

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

bool salt_draw(Pool *pool, const char **text, Error *error) {
    RawDigest random;
    if (getentropy(random.bytes, sizeof random.bytes) != 0)
        return FAIL_ERRNO(error, "cannot get random bytes");
    *text = pool_printf(pool, "%s\n", digest_spell(pool, random.bytes, sizeof random.bytes));
    return true;
}

bool salt_load(Pool *pool, const char *folder, const Digest **salt, Error *error) {
    SCOPED_POOL(local);
    const char *path = path_join(local, folder, SALT_FILE);
    Buf text;
    *salt = NULL;
    if (!file_exists(path))
        return true;
    if (!file_read(local, path, MIB, &text, error))
        return false;

    const char *start = text.data;
    if (starts_with(start, BYTE_ORDER_MARK))
        start += strlen(BYTE_ORDER_MARK);
    const size_t length = strcspn(start, " \t\r\n");
    const char *rest = start + length + strspn(start + length, " \t\r\n");
    Digest *read = POOL_NEW(pool, Digest);
    if (rest != text.data + text.size ||
        !digest_parse_typed(pool_copy(local, start, length), read)) {
        error_set(error, "%s:1: it must hold 64 hex digits and nothing else, as plain text", path);
        return FAIL_ADVISING(error, "`openssl rand -hex 32` prints such a line.");
    }
    *salt = read;
    return true;
}

const char *salt_for_check(Pool *pool, const Digest *salt, const Digest *unsalted) {
    SCOPED_POOL(local);
    const char *both = pool_printf(local, "%s%s", digest_hex(salt), digest_hex(unsalted));
    const Digest own = digest_of(both, strlen(both));
    return pool_printf(pool, "%s", digest_hex(&own));
}
