/* Whether a builder can already read texts that are meant to be hidden from it. */
#pragma once

#include "policy/project.h"

typedef struct {
    const char *name;
    Buf text;
} Secret;

typedef VEC(Secret) Secrets;

/* Fails if one is among the workspace's files, ignored ones too, or among the objects of its
 * repository, whether or not a branch leads to them. Line ends do not count. */
MUST_CHECK bool leak_scan_refuse(const Project *project, const char *workspace,
                                 const Secrets *secrets, Error *error);
