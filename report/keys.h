/* The view of `warrant key list`: the ledger's keys beside this machine's. */
#pragma once

#include "ledger/key_registry.h"
#include "ledger/keyring.h"
#include "report/output.h"

/* Either may be NULL. */
typedef struct {
    const RegisteredKey *member;
    const KeptKey *kept;
} KeyRow;

typedef VEC(KeyRow) KeyRows;

KeyRows keys_view(Pool *pool, const KeyRegistry *registry, const KeptKeys *kept);
void keys_print(Out *out, const KeyRows *rows);
json_t *keys_json(const KeyRows *rows);
/* Tells a lone principal to add a second key. */
void keys_advise(Out *out, const KeyRegistry *registry);
/* The name that the ledger gives a key. */
const char *keys_name(const KeyRegistry *registry, const Digest *id);
