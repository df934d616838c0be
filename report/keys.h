/* The view of `warrant key list`: the ledger's keys beside this machine's. */
#pragma once

#include "ledger/keyring.h"
#include "ledger/roster.h"
#include "report/out.h"

/* Either may be NULL. */
typedef struct {
    const Member *member;
    const KeptKey *kept;
} KeyRow;

typedef VEC(KeyRow) KeyRows;

KeyRows keys_view(Pool *pool, const Roster *roster, const KeptKeys *kept);
void keys_print(Out *out, const KeyRows *rows);
json_t *keys_json(const KeyRows *rows);
/* Tells a lone principal to add a second key. */
void keys_advise(Out *out, const Roster *roster);
/* The name that the ledger gives a key. */
const char *keys_name(const Roster *roster, const Digest *id);
