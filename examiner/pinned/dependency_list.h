/* The dependencies and install scripts that one manifest or lock names. */
#pragma once

#include "base/buf.h"
#include "base/map.h"
#include "base/vec.h"

typedef struct {
    Pool *pool;
    Strings names;
    Map versions; /* from each name to the Strings of its versions */
} DependencyList;

/* `name` is the file's, without its folder. False if the text cannot be read. */
MUST_CHECK bool dependency_list_read(DependencyList *listing, const char *name, const Buf *text);
