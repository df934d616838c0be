/* A view while it is being worked out: what becomes of each pinned path. */
#pragma once

#include "base/map.h"
#include "examiner/pinned/view.h"

/* A larger file is not read as text. */
#define PLAN_LARGEST_TEXT (32 * MIB)

typedef struct {
    const char *path;
    const Tree *tree;     /* that `file` is from */
    const TreeFile *file; /* NULL: the view has no such file */
    const Buf *text;      /* if not NULL, it takes the place of the file's bytes */
} Choice;

typedef struct {
    Pool *pool;
    const ViewOptions *options;
    bool is_new_project;    /* the order's `tests` has no test */
    bool harness_has_tests; /* its `harness` has some */
    bool may_add_runners;   /* that has none, and names no runner */
    Map choices;            /* by path. A path with no choice stays as the builder has it */
    VEC(Choice *) in_order;
    Map unpinned; /* a set of paths */
} ViewPlan;

/* Each replaces an earlier choice for the path. If `tree` lacks it, so does the view. */
void plan_take(ViewPlan *plan, const char *path, const Tree *tree);
void plan_leave_out(ViewPlan *plan, const char *path);
/* Copies `text`. `like` gives the path and the mode. */
void plan_write(ViewPlan *plan, const TreeFile *like, const Buf *text);
/* Whether the view has a file at the path, by the choices so far. */
bool plan_has(const ViewPlan *plan, const char *path);

MUST_CHECK bool plan_assemble(Pool *pool, const ViewPlan *plan, PinnedView *view, Error *error);
