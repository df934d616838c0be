/* Whether a builder can already read texts that are meant to be hidden from it. */
#pragma once

#include "policy/project.h"

typedef struct {
    const char *name;
    Buf text;
} Secret;

typedef VEC(Secret) Secrets;

/* Fails if a secret is among the workspace's files, even the ignored ones, or among the objects of
 * its repository, even the unreachable ones. A copy with other line endings counts too. */
MUST_CHECK bool leak_scan_refuse(const Project *project, const char *workspace,
                                 const Secrets *secrets, Error *error);
