/* The view of `warrant key list`: the ledger's keys beside this machine's. */
#pragma once

#include "ledger/key_registry.h"
#include "ledger/keyring.h"
#include "report/output.h"

/* One key. At most one of the two members is NULL. */
typedef struct {
    const RegisteredKey *member; /* as the ledger names it */
    const KeptKey *kept;         /* as this machine has it */
} KeyRow;

typedef VEC(KeyRow) KeyRows;

KeyRows keys_view(Pool *pool, const KeyRegistry *registry, const KeptKeys *kept);
void keys_print(Out *out, const KeyRows *rows);
json_t *keys_json(const KeyRows *rows);
/* Tells a lone principal to add a second key. */
void keys_advise(Out *out, const KeyRegistry *registry);
/* The name that the ledger gives a key. */
const char *keys_name(const KeyRegistry *registry, const Digest *id);
