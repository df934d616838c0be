/* The steps that commands share: finding the project and the workspace, checking that they are
 * apart, reading the ledger, and adding to it. */
#pragma once

#include "cli/commands.h"
#include "examiner/read_facts.h"
#include "examiner/snapshot/snapshot.h"
#include "gatekeeper/decision.h"
#include "policy/project.h"

typedef enum { LOAD_POLICY, LOAD_INTENT, LOAD_ALL } LoadDepth;

typedef struct {
    Call *call;
    Project project;
    const char *workspace; /* its real path; NULL if none is named */
    const char *change;    /* as it is recorded */
    bool wants_questions;
    bool skips_costly;
    Ledger *ledger;
    const Tree *tree;
    Snapshot snapshot;
    json_t *listing;        /* of its very bytes, if the policy has classes of risk */
    const Lineage *lineage; /* see pinning.h; or NULL */
    const Tree *target;     /* of --merge-into, with a lineage */
    Facts facts;
} Session;

MUST_CHECK bool session_open(Call *call, LoadDepth depth, Session *session, Error *error);
/* As far as the policy, or with no project and no ledger where there is none. The workspace is then
 * the current folder, unless one is given. */
MUST_CHECK bool session_open_or_none(Call *call, Session *session, Error *error);
Keyring session_keyring(const Session *session);
MUST_CHECK bool session_find_check(const Session *session, const char *id, const Check **check,
                                   Error *error);
/* Lists the workspace, which must be named. */
MUST_CHECK bool session_list(Session *session, Error *error);
/* Lists and hashes it. */
MUST_CHECK bool session_snapshot(Session *session, Error *error);
/* Opens the ledger and reads the facts, about the snapshot too if one was taken. */
MUST_CHECK bool session_read(Session *session, LedgerMode mode, Error *error);
/* Reads the facts and lets go of the ledger. Fails now if an examiner's entry could not follow. */
MUST_CHECK bool session_prepare_to_examine(Session *session, Error *error);
/* For a principal's command, before it locks the ledger: asks for her passphrase, if she has one.
 */
MUST_CHECK bool session_unlock(Session *session, Error *error);
/* That, and session_read for writing. */
MUST_CHECK bool session_read_as_principal(Session *session, Error *error);
/* Checks the stored evidence and approval that a decision would rest on. If `words` is not NULL it
 * gets, for each check that has not passed, the output that decides it. */
MUST_CHECK bool session_check_evidence(const Session *session, const char **words, Error *error);

/* Fails if the latest approval is of another contract: an agent must not run under one and be
 * judged under the other. The facts have been read. */
MUST_CHECK bool session_check_contract(const Session *session, Error *error);

/* Signs an entry in a role, appends it and closes the ledger. The data goes to the pool. */
MUST_CHECK bool session_record(Session *session, Role role, Entry *entry, Error *error);
/* Says that `entry` was recorded: as JSON its data and its number, else `sentence`. */
void session_confirm(const Session *session, const Entry *entry, const char *sentence);

/* Fails unless a user's text is fit for the record. `what` names it in the error. */
MUST_CHECK bool session_check_text(const char *what, const char *text, Error *error);
/* Fails unless the intent makes each of these promises. */
MUST_CHECK bool session_check_promises(const Session *session, const Strings *ids, Error *error);
