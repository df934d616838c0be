/* Puts the pinned test settings into the builder's version of a mixed file.
 *
 * Each merger leaves the result in `out`, which starts empty. It returns false if it cannot be
 * certain of the result; the file is then put back whole. */
#pragma once

#include "examiner/pinned/view_plan.h"

typedef struct {
    Pool *pool;
    const ViewPlan *plan;
    const char *path;
    Buf own;    /* the builder's text; empty if the builder has no such file */
    Buf pinned; /* empty if the builder added the file */
    bool is_added;
    /* For Node: the names of the runners' packages and of all that they depend on. */
    const Map *runner_packages;
    Buf out;
    bool has_unpinned_tests; /* a merger sets this if tests differ and cannot be put back */
} Merge;

typedef bool (*Merger)(Merge *merge);

/* Python */
bool merge_pyproject(Merge *merge);
bool merge_setup_cfg(Merge *merge);
bool merge_tox_ini(Merge *merge);
bool merge_setup_py(Merge *merge);
bool merge_requirements(Merge *merge);
bool merge_uv_lock(Merge *merge);
bool merge_poetry_lock(Merge *merge);
/* Node */
bool merge_package_json(Merge *merge);
bool merge_pnpm_workspace(Merge *merge);
bool merge_vite_config(Merge *merge);
bool merge_npm_lock(Merge *merge);
bool merge_pnpm_lock(Merge *merge);
bool merge_yarn_lock(Merge *merge);
/* The others */
bool merge_go_mod(Merge *merge);
bool merge_cargo_toml(Merge *merge);
bool merge_rust(Merge *merge);
bool merge_cmake(Merge *merge);
bool merge_makefile(Merge *merge);
bool merge_pom(Merge *merge);

/* Takes the builder's text as it is. Always true. */
bool merge_keep(Merge *merge);
/* The path in the tree of `name`, which is relative to the merged file. NULL if it is outside of
 * the tree. */
const char *merge_path_of(const Merge *merge, const char *name);
/* Whether a name has a word such as "test", "tests" or "testing" in it, unlike "latest". */
bool mentions_tests(const char *name);

/* One statement of a file that is merged statement by statement. */
typedef struct {
    const char *text;    /* with its line end */
    const char *setting; /* which test setting it is, or NULL for none */
} Statement;

typedef VEC(Statement) Statements;

/* Writes the builder's statements, with the pinned settings in the places of the builder's. Pinned
 * settings that have no such place go at the end. Always true. */
bool merge_statements(Merge *merge, const Statements *own, const Statements *pinned);
