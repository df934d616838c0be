/* A key's passphrase: from WARRANT_PASSPHRASE if that is set, else from the terminal. */
#pragma once

#include "base/error.h"

typedef enum { PASSPHRASE_KNOWN, PASSPHRASE_NEW } PassphraseKind;

/* A new one is asked for twice. What was typed is wiped when the pool ends. */
MUST_CHECK bool passphrase_ask(Pool *pool, const char *key, PassphraseKind kind,
                               const char **passphrase, Error *error);
