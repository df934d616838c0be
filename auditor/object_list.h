/* The stored objects that make up a baseline or a check. Each is listed once, however many share
 * it. Only those that name others are read. */
#pragma once

#include "ledger/object_store.h"

typedef struct {
    Pool *pool;
    const Store *store;
    Map seen;
    Digests objects;
} ObjectList;

void object_list_add(ObjectList *inventory, const Digest *object);
/* With its intent and policy, and if asked with all of its checks. */
MUST_CHECK bool object_list_add_baseline(ObjectList *inventory, const Digest *baseline,
                                         bool with_checks, Error *error);
/* Its definition, view, parts and files. */
MUST_CHECK bool object_list_add_check(ObjectList *inventory, const Digest *check, Error *error);
/* Fails, as damage, unless the store holds those listed so far; then empties the list. */
MUST_CHECK bool object_list_check(ObjectList *inventory, Error *error);
