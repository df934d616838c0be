/* A view while it is being worked out: what becomes of each pinned path. Make the choices with
 * plan_take, plan_leave_out and plan_write, then call plan_assemble. */
#pragma once

#include "base/map.h"
#include "examiner/pinned/view_types.h"

typedef struct {
    const char *path;
    const Tree *tree;     /* the tree that `file` is from */
    const TreeFile *file; /* NULL: the view has no such file */
    const Buf *text;      /* if not NULL, it takes the place of the file's bytes */
} Choice;

typedef struct {
    Pool *pool;
    const ViewOptions *options;
    bool is_new_project;    /* `options->tests` has no test */
    bool harness_has_tests; /* `options->harness` has tests */
    bool may_add_runners;   /* `options->harness` has no test, and names no runner */
    Map choices;            /* by path. A path with no choice stays as the builder has it */
    VEC(Choice *) in_order;
    Map unpinned; /* a set of paths */
} ViewPlan;

/* Takes `path` from `tree`; if `tree` lacks it, so does the view. Like the next two functions, this
 * replaces an earlier choice for the path. */
void plan_take(ViewPlan *plan, const char *path, const Tree *tree);
void plan_leave_out(ViewPlan *plan, const char *path);
/* Copies `text`. `like` gives the path and the mode. */
void plan_write(ViewPlan *plan, const TreeFile *like, const Buf *text);
/* Whether the view has a file at the path, by the choices so far. */
bool plan_has(const ViewPlan *plan, const char *path);

/* Builds the view's tree from the choices, and lists how it differs from `options->code`. */
MUST_CHECK bool plan_assemble(Pool *pool, const ViewPlan *plan, PinnedView *view, Error *error);
