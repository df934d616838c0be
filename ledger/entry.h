/* One line of the ledger, and who may sign each type of line.
 *
 * A reader calls entry_skim on every line, which is cheap, and entry_read on each line that it
 * relies on. */
#pragma once

#include "base/extra.h"
#include "ledger/key_registry.h"

#define ENTRY_LONGEST (64 * MIB)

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
    ENTRY_ADD_KEY,
    ENTRY_REVOKE_KEY,
    ENTRY_REVOKE,
    ENTRY_REINSTATE,
    ENTRY_ATTEMPT,
    ENTRY_RESET,
    ENTRY_BUILD,
    ENTRY_FINISH,
    ENTRY_CALL,
    ENTRY_VIOLATION,
    ENTRY_QUESTION,
    ENTRY_CONTROLS,
    ENTRY_MUTATION,
    ENTRY_DEPLOY,
    ENTRY_SIGNOFF,
    ENTRY_CREDIT,
    ENTRY_OUTCOME,
    ENTRY_PIN,
    ENTRY_TYPE_COUNT,
} EntryType;

const char *entry_type_name(EntryType type);
/* The extra that understands such entries, or EXTRA_NONE. */
ExtraId entry_type_extra(EntryType type);
/* Fails if that extra was left out of this build: to pass over the entry could weaken a gate. */
MUST_CHECK bool entry_require_extra(EntryType type, Error *error);
bool entry_is_decision(EntryType type);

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
    Digest key;
    Digest prev;
    size_t signature; /* the offset of the member "sig", with the comma before it */
} Line;

/* The signed line, without a newline. */
Buf entry_format(Pool *pool, const Entry *entry, const Key *key);
/* Reads only the end of a line, where canonical order puts the fields of the chain. This keeps a
 * walk of the whole ledger near the speed of the hash. */
MUST_CHECK bool entry_skim(const char *bytes, size_t size, Line *line, Error *error);
/* Parses a line, and checks its signature and the signer's role. */
MUST_CHECK bool entry_read(Pool *pool, const Line *line, const KeyRegistry *registry, Entry *entry,
                           Error *error);

/* Parses a line without checking its signature. Nothing may be granted on such an entry. */
MUST_CHECK bool entry_parse(Pool *pool, const Line *line, Entry *entry, Error *error);
MUST_CHECK bool entry_check_signature(const Line *line, const KeyRegistry *registry, Error *error);
/* Checks the line's signature, and applies the line to the registry if it adds or revokes keys. */
MUST_CHECK bool entry_enrol(Pool *pool, const Line *line, KeyRegistry *registry, Error *error);
bool entry_concerns_keys(EntryType type);
/* Whether a line could be about what has this digest. A signed entry is canonical, so it can spell
 * a digest in one way only. */
bool line_mentions(const Line *line, const Digest *digest);
/* A copy of the line that is still valid after the walk has moved on. */
Line line_keep(Pool *pool, const Line *line);
