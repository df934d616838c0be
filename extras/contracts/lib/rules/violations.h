/* The recorded violations of a contract: which work each stands against, and what ends it. */
#pragma once

#include "extras/contracts/lib/rules/guarded_files.h"
#include "extras/contracts/lib/violation_entry.h"

typedef VEC(Violation) Violations;

/* Whether the violation stands against this work. `change` and `commit` may be NULL. */
bool violation_applies(const Violation *violation, const char *change, const Digest *snapshot,
                       const char *commit);

/* These are parts of the row in rule.c. `files` has not yet followed the event. */
MUST_CHECK bool violations_follow(Pool *pool, Violations *violations, const GuardedFiles *files,
                                  Event *event);
void violations_void_key(const Violations *violations, const Digest *key);
void violations_suppose_run_ended(const Violations *violations, const char *change);
void violations_judge(GateContext *context, const Violations *violations);
void violations_rebut(Pool *pool, const Violations *violations, const Request *request,
                      const Digest *snapshot, Reasons *rebuttals);
/* Whether one of the reasons is a violation that lies in the snapshot's files. */
bool violations_name_files(const Reasons *reasons);
