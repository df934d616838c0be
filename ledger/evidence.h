/* Evidence: an in-toto Statement about one run of one check, signed in a DSSE envelope. */
#pragma once

#include "ledger/entry_data.h"
#include "ledger/ledger.h"

/* How the examiner made its cells and judged what ran in them. A replay follows the edition of its
 * evidence, since another could give the same inputs another result. */
enum { EXAMINER_FIRST_EDITION = 1, EXAMINER_NEWEST_EDITION = 2 };

typedef struct {
    uint64_t seed;
    Result result;
} Trial;

typedef VEC(Trial) Trials;

typedef struct {
    const CheckLabel *check;
    uint64_t edition; /* of the examiner */
    Result result;
    Cause cause;
    int exit_status; /* -1 if the command did not exit by itself */
    int signal;      /* 0 if no signal ended it */
    Isolation isolation;
    Limits limits;
    bool had_cgroup;
    const char *commit; /* that the snapshot is of, or NULL */
    const char *tag;    /* that git gave the snapshot in its cell, or NULL */
    int64_t started;
    uint64_t milliseconds;
    Digest output;
    Trials trials;
    const PinnedRun *pinned; /* or NULL */
} Evidence;

/* The finding that an entry records for this evidence, without the envelope's digest. */
Finding evidence_finding(const Evidence *evidence);
/* The envelope's payload. */
json_t *evidence_statement(const Evidence *evidence, const Digest *snapshot);
/* The envelope, in canonical JSON. */
Buf evidence_seal(Pool *pool, const Evidence *evidence, const Digest *snapshot, const Key *key);
/* Checks that the store holds the finding's envelope, signed by its examiner and saying the same
 * of this snapshot. Gives the digest of the output that it names. */
MUST_CHECK bool evidence_check_envelope(const Ledger *ledger, const Finding *finding,
                                        const Digest *snapshot, Digest *output, Error *error);
/* Like evidence_check_envelope, but gives all that the envelope says. */
MUST_CHECK bool evidence_load(Pool *pool, const Ledger *ledger, const Finding *finding,
                              const Digest *snapshot, Evidence *evidence, Error *error);
/* Like evidence_check_envelope, and also checks that the store holds the output. */
MUST_CHECK bool evidence_check_with_output(const Ledger *ledger, const Finding *finding,
                                           const Digest *snapshot, Digest *output, Error *error);
MUST_CHECK bool evidence_check_all(const Ledger *ledger, const Verification *verification,
                                   Error *error);
json_t *trials_json(const Trials *trials);
/* What an envelope says of its run, except for the commit. */
json_t *evidence_json(const Evidence *evidence);
/* The reverse of evidence_json. It leaves `check` NULL. */
MUST_CHECK bool evidence_read(Pool *pool, const json_t *details, Evidence *evidence);
