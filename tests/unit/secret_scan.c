#include "examiner/sandbox/secret_scan.h"
#include "ledger/base64.h"
#include "tests/unit/support.h"

#define VALUE "s3cr3t-t0k3n-4242"

static bool is_clean(const char *secrets) {
    const Strings list = words(secrets);
    return secret_scan_refuse("made", &list, why);
}

TEST(a_secret_is_found_in_bytes_paths_and_targets) {
    put_file("made/plain", "nothing but s3cr3t-t0k3n-424");
    ASSERT_OK(is_clean("TOKEN=" VALUE));
    put("made/link", FILE_LINK, "https://" VALUE "@host");
    ASSERT_REFUSED(is_clean("OTHER=something-else TOKEN=" VALUE), "secret TOKEN in link,");
    put_file("made/cache/" VALUE "/index", "");
    ASSERT_REFUSED(is_clean("TOKEN=" VALUE), "secret TOKEN in cache/");
    put_file("made/.npmrc", "token=" VALUE);
    ASSERT_REFUSED(is_clean("TOKEN=" VALUE "\n"), "secret TOKEN in .npmrc,");
}

TEST_TIMES(a_secret_is_found_in_base64_after_any_name, 3) {
    const char *login = pool_printf(pool, "%s:" VALUE, repeated("u", (size_t)row));
    put_file("made/config", base64_encode(pool, login, strlen(login)));
    ASSERT_REFUSED(is_clean("TOKEN=" VALUE), "secret TOKEN in config,");
}

/* Files are read in blocks of some power of two. */
TEST_TIMES(a_secret_is_found_across_two_blocks, 9) {
    put_file("made/large", pool_printf(pool, "%s" VALUE, repeated("x", (4096U << row) - 5)));
    ASSERT_REFUSED(is_clean("TOKEN=" VALUE), "secret TOKEN in large,");
}

TEST(a_short_value_and_halves_in_two_files_are_no_finds) {
    put_file("made/a", "deploy s3cr3t-t0");
    put_file("made/b", "k3n-4242");
    ASSERT_OK(is_clean("USER=deploy TOKEN=" VALUE));
}
