/* The optional features. Each is a folder of extras/, which may be deleted before a build.
 *
 * An extra has two parts. Its `program/` is a program of its own, which runs its commands. Its
 * `lib/` is linked into warrant, and holds what it adds to the core's tables. The core reaches that
 * part only through the Extra below, and includes nothing from extras/.
 *
 * A policy or a ledger that uses a missing extra is refused, so leaving one out weakens no gate. */
#pragma once

#include "base/error.h"

typedef enum {
    EXTRA_NONE, /* the core itself */
    EXTRA_CONTRACTS,
    EXTRA_MUTATION,
    EXTRA_OUTCOMES,
    EXTRA_PAGE,
    EXTRA_RECORDS,
    EXTRA_COUNT,
} ExtraId;

/* Each member is NULL if the extra adds nothing there. */
typedef struct {
    const struct PolicyKey *policy_key; /* policy/extra_keys.h */
    const struct Rule *rule;            /* gatekeeper/rule.h */
    const struct ExtraViews *views;     /* report/extra_views.h */
    const struct Command *commands;     /* cli/commands.h; ended by a NULL name */

    /* Only the extra "contracts" has these. */
    const struct ContractFormat *contract_format; /* policy/contract_file.h */
    const struct ContractGuard *contract_guard;   /* examiner/record/contract_guard.h */
    const struct McpProxy *mcp_proxy;             /* builder/mcp/proxy.h */
} Extra;

/* An extra that was left out of this build has only NULL members. */
const Extra *extra_get(ExtraId id);
bool extra_is_built(ExtraId id);
/* The name of its folder and of its program. */
const char *extra_name(ExtraId id);
/* The extra whose commands start with this word, built or not; else EXTRA_NONE. */
ExtraId extra_of_command(const char *word);
/* Fails if the extra was left out. `user` names what needs it, such as "the key probes". */
MUST_CHECK bool extra_require(ExtraId id, const char *user, Error *error);

#define EACH_EXTRA(id) for (ExtraId(id) = EXTRA_NONE + 1; (id) < EXTRA_COUNT; (id)++)
