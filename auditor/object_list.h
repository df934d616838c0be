/* Lists the stored objects that make up a baseline or a check. Each is listed once, however many
 * checks share it. Only the objects that name other objects are read. */
#pragma once

#include "ledger/object_store.h"

typedef struct {
    Pool *pool;
    const Store *store;
    Map seen;
    Digests objects;
} ObjectList;

void object_list_add(ObjectList *list, const Digest *object);
/* Adds the baseline, its intent and policy, and if asked all of its checks. */
MUST_CHECK bool object_list_add_baseline(ObjectList *list, const Digest *baseline, bool with_checks,
                                         Error *error);
/* Adds the check's definition, view, parts and files. */
MUST_CHECK bool object_list_add_check(ObjectList *list, const Digest *check, Error *error);
/* Fails, as damage, unless the store holds each object listed so far. Empties the list. */
MUST_CHECK bool object_list_check(ObjectList *list, Error *error);
