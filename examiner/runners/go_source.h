/* The names in a Go file: which it declares, and which it uses. Any bytes give some answer. */
#pragma once

#include "base/buf.h"
#include "base/map.h"
#include "base/vec.h"

typedef enum {
    GO_USED,
    GO_MEMBER,   /* after a dot, or before the colon of a field */
    GO_DECLARED, /* by var, const or type, at the top of the file */
    GO_FUNCTION, /* the name of a function, at the top of the file */
    GO_METHOD,   /* the name of a method, or a name in its receiver */
} GoRole;

typedef struct {
    const char *text;
    size_t end; /* its offset in the file */
    GoRole role;
} GoName;

typedef struct {
    const char *package; /* "" if it names none */
    VEC(GoName) names;
} GoSource;

GoSource go_source_read(Pool *pool, const Buf *text);
/* Reads no further than the package clause. */
const char *go_source_package(Pool *pool, const Buf *text);
/* The text with `suffix` after each of the `names`, but not after a member of that name. */
Buf go_source_rename(Pool *pool, const Buf *text, const Map *names, const char *suffix);
