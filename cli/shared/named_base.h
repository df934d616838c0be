/* The base that a call names with --base or --merge-into. */
#pragma once

#include "cli/shared/session_type.h"

typedef struct {
    const char *name; /* as it was given; NULL if none was */
    const Tree *tree;
    /* It is a whole commit ID, which is the caller's own word. Any other name goes through refs,
     * which the builder can move, and counts only for a snapshot that is vouched for. */
    bool is_id;
} NamedBase;

/* For a session that has listed its workspace. */
MUST_CHECK bool named_base_list(Pool *pool, const Session *session, NamedBase *base, Error *error);
/* The same for --merge-into alone. */
MUST_CHECK bool named_base_list_target(Pool *pool, const Session *session, NamedBase *base,
                                       Error *error);
/* The base with which a contract's files are to be compared, or NULL to keep the change's own. The
 * ledger is closed, and is so again afterwards. */
MUST_CHECK bool named_base_for_contract(const Session *session, const Tree **tree, Error *error);
