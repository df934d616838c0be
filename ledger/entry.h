/* One line of the ledger, and the roster of keys that may sign each type of line. */
#pragma once

#include "base/json.h"
#include "ledger/key.h"

#define ENTRY_LONGEST (64 * MIB)

typedef enum {
    ROLE_PRINCIPAL = 1 << 0,
    ROLE_EXAMINER = 1 << 1,
    ROLE_GATEKEEPER = 1 << 2,
} Role;

typedef enum {
    ENTRY_GENESIS,
    ENTRY_APPROVE,
    ENTRY_VERIFY,
    ENTRY_WARRANT,
    ENTRY_DENIAL,
    ENTRY_OVERRIDDEN,
    ENTRY_OVERRIDE,
    ENTRY_REOPEN,
    ENTRY_DELIVER,
    ENTRY_INCIDENT,
    ENTRY_CLOSE,
    ENTRY_RECOVER,
    ENTRY_ACCEPT,
    ENTRY_PRUNE,
} EntryType;

const char *entry_type_name(EntryType type);

typedef struct {
    uint64_t seq;
    int64_t time;
    EntryType type;
    const char *actor;
    Digest key;
    Digest prev;
    json_t *data;
} Entry;

/* A line without its newline, and what can be told of it without parsing it. */
typedef struct {
    const char *bytes;
    size_t size;
    uint64_t seq;
    EntryType type;
    const char *prev; /* DIGEST_LENGTH characters, with no NUL after them */
} Line;

typedef struct {
    const Key *key;
    unsigned roles;
} Member;

typedef VEC(Member) Roster;

/* The signed line, without a newline. */
Buf entry_format(Pool *pool, const Entry *entry, const Key *key);
/* Reads only the end of a line, where canonical order puts the fields of the chain. This keeps a
 * walk of the whole ledger near the speed of the hash. */
MUST_CHECK bool entry_skim(const char *bytes, size_t size, Line *line, Error *error);
/* Parses a line, and checks its signature and the signer's role. */
MUST_CHECK bool entry_read(Pool *pool, const Line *line, const Roster *roster, Entry *entry,
                           Error *error);

/* The data of a first entry. */
json_t *roster_json(const Key *principal, const Key *machine);
/* The keys that a first line names. It is not checked against them here. */
MUST_CHECK bool roster_read(Pool *pool, const Line *first, Roster *roster, Error *error);
/* The key with this ID, if it has one of `roles`; else NULL. */
const Key *roster_find(const Roster *roster, const Digest *id, unsigned roles);
