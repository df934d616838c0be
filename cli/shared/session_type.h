/* What a command has found out so far. The steps of session.h fill it in. */
#pragma once

#include "cli/commands.h"
#include "examiner/read_facts.h"
#include "examiner/snapshot/snapshot.h"
#include "gatekeeper/decision.h"
#include "policy/project.h"

typedef struct {
    Call *call;
    Project project;
    const char *workspace;   /* its real path; NULL if none is named */
    const char *change;      /* the name under which the ledger counts attempts */
    bool wants_questions;    /* for session_read: see FactScope */
    bool skips_costly_facts; /* likewise */
    Ledger *ledger;
    const Tree *tree;
    Snapshot snapshot;
    json_t *listing;        /* the snapshot's files, if the policy has classes of risk */
    const Lineage *lineage; /* where the snapshot comes from in git, or NULL */
    const Tree *target;     /* the files of --merge-into, once the lineage is known */
    Facts facts;
} Session;
