/* The steps that commands share. A command takes those that it needs, in this order:
 *
 *   session_open      finds the project, the workspace and the ledger
 *   session_snapshot  lists and hashes the workspace (session_list only lists it)
 *   session_read      opens the ledger and reads the facts
 *   session_record    appends an entry and closes the ledger
 *   session_confirm   tells the user of the entry */
#pragma once

#include "cli/shared/session_type.h"

/* How much of the project is read: the policy, the intent too, or the checks as well. */
typedef enum { LOAD_POLICY, LOAD_INTENT, LOAD_ALL } LoadDepth;

MUST_CHECK bool session_open(Call *call, LoadDepth depth, Session *session, Error *error);
/* Like session_open with LOAD_POLICY. Outside a project it succeeds too: the session then has no
 * ledger, and its workspace is the current folder unless --workspace names one. */
MUST_CHECK bool session_open_or_none(Call *call, Session *session, Error *error);
Keyring session_keyring(const Session *session);
MUST_CHECK bool session_find_check(const Session *session, const char *id, const Check **check,
                                   Error *error);

/* Lists the workspace, which must be named. */
MUST_CHECK bool session_list(Session *session, Error *error);
/* Lists and hashes the workspace. */
MUST_CHECK bool session_snapshot(Session *session, Error *error);

/* Opens the ledger and reads the facts, about the snapshot too if one was taken. */
MUST_CHECK bool session_read(Session *session, LedgerMode mode, Error *error);
/* Reads the facts and closes the ledger. Fails if this machine cannot sign as an examiner, so that
 * no checks are run whose results could not be recorded. */
MUST_CHECK bool session_prepare_to_examine(Session *session, Error *error);
/* Asks for the principal's passphrase, if her key has one. Call it before the ledger is locked, so
 * that nobody else waits while she types. */
MUST_CHECK bool session_unlock(Session *session, Error *error);
/* session_unlock, then session_read for writing. */
MUST_CHECK bool session_read_as_principal(Session *session, Error *error);
/* Checks the stored evidence and approval that a decision would rest on. If `words` is not NULL it
 * gets, for each check that has not passed, the output that decides it. */
MUST_CHECK bool session_check_evidence(const Session *session, const char **words, Error *error);

/* Fails if the latest approval is of another contract: an agent must not run under one and be
 * judged under the other. The facts have been read. */
MUST_CHECK bool session_check_contract(const Session *session, Error *error);

/* Signs an entry in a role, appends it and closes the ledger. The call's pool takes the entry's
 * data. */
MUST_CHECK bool session_record(Session *session, Role role, Entry *entry, Error *error);
/* Says that `entry` was recorded: as JSON its data and its number, else `sentence`. */
void session_confirm(const Session *session, const Entry *entry, const char *sentence);

/* Fails unless a user's text is fit for the record. `what` names it in the error. */
MUST_CHECK bool session_check_text(const char *what, const char *text, Error *error);
/* Fails unless the intent makes each of these promises. */
MUST_CHECK bool session_check_promises(const Session *session, const Strings *ids, Error *error);
