/* The check of a whole store, at the format's base grade. Each record is read twice and each blob
 * at most once, and no chain of priors is walked. */
#pragma once

#include "extras/records/program/problems.h"

typedef struct {
    bool is_store; /* if not, the one problem says why */
    size_t records;
    Problems problems; /* in the order of the records' names */
} StoreReport;

/* `path` is the store itself. */
StoreReport verify_store(Pool *pool, const char *path);
/* `path` is the store, or a folder that holds one as ".warrants". */
StoreReport verify_folder(Pool *pool, const char *path);
