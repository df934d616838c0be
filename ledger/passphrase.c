#include "ledger/passphrase.h"

#include "base/file.h"

#include <fcntl.h>
#include <openssl/evp.h>
#include <stdlib.h>
#include <string.h>

#define VARIABLE "WARRANT_PASSPHRASE"
enum { LONGEST = 1000 }; /* OpenSSL cannot read a key with a longer passphrase */

static void wipe(void *typed) {
    explicit_bzero(typed, LONGEST + 1);
}

static bool ask_on_terminal(Pool *pool, const char *key, PassphraseKind kind,
                            const char **passphrase, Error *error) {
    /* Without a terminal OpenSSL would read standard input, which may be anyone's. */
    SCOPED_FD int terminal = open("/dev/tty", O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (terminal < 0) {
        error_set(error, "the key %s needs a passphrase, and there is no terminal to ask on", key);
        return FAIL_ADVISING(error, "Run this on a terminal, or set " VARIABLE ".");
    }
    char *typed = pool_alloc(pool, LONGEST + 1, 1);
    pool_defer(pool, wipe, typed);
    *passphrase = typed;

    const bool is_new = kind == PASSPHRASE_NEW;
    const char *prompt = pool_printf(pool, "Passphrase of the key %s: ", key);
    if (EVP_read_pw_string(typed, LONGEST, prompt, is_new) != 0)
        return FAIL(error, "no passphrase was %s", is_new ? "typed twice" : "typed");
    return true;
}

bool passphrase_ask(Pool *pool, const char *key, PassphraseKind kind, const char **passphrase,
                    Error *error) {
    *passphrase = getenv(VARIABLE);
    const bool is_given = *passphrase && **passphrase;
    if (!is_given && !ask_on_terminal(pool, key, kind, passphrase, error))
        return false;
    if (!**passphrase || strlen(*passphrase) > LONGEST)
        return FAIL(error, "a passphrase has from 1 to %d bytes", LONGEST);
    return true;
}
