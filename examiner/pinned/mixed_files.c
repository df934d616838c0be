#include "examiner/pinned/mixed_files.h"

#include "base/path.h"
#include "examiner/pinned/defaults.h"
#include "examiner/pinned/formats/rust.h"
#include "examiner/pinned/merges/node.h"
#include "examiner/pinned/name_list.h"

#include <string.h>

typedef struct {
    const char *names;
    Merger merger;
    bool needs_roster;     /* without a roster, the file is put back whole */
    const char *manifests; /* for a lock: the manifests that are put back whole with it */
    void (*find_runners)(const Merge *merge, Pool *pool, Map *names);
} Row;

#define NODE_MANIFESTS "package.json pnpm-workspace.yaml"
#define SETTINGS_FOUND_UNASKED "pyproject.toml setup.cfg tox.ini vite.config.*"

/* A mixed file with no row, such as a script that runs the tests, is put back whole. */
static const Row ROWS[] = {
    {"*.rs", .merger = merge_rust},
    {"package.json", .merger = merge_package_json},
    {"pnpm-workspace.yaml", .merger = merge_pnpm_workspace},
    {"vite.config.*", .merger = merge_vite_config},
    {"package-lock.json npm-shrinkwrap.json", .merger = merge_npm_lock, .manifests = NODE_MANIFESTS,
     .find_runners = npm_lock_runners},
    {"pnpm-lock.yaml", .merger = merge_pnpm_lock, .manifests = NODE_MANIFESTS,
     .find_runners = pnpm_lock_runners},
    {"yarn.lock", .merger = merge_yarn_lock, .manifests = NODE_MANIFESTS,
     .find_runners = yarn_lock_runners},
    {"pyproject.toml", .merger = merge_pyproject},
    {"setup.cfg", .merger = merge_setup_cfg},
    {"setup.py", .merger = merge_setup_py},
    {"tox.ini", .merger = merge_tox_ini},
    {"uv.lock", .merger = merge_uv_lock, .manifests = "pyproject.toml"},
    {"poetry.lock", .merger = merge_poetry_lock, .manifests = "pyproject.toml"},
    {"go.mod", .merger = merge_go_mod},
    {"Cargo.toml", .merger = merge_cargo_toml},
    {"pom.xml", .merger = merge_pom},
    {CMAKE_FILES, .merger = merge_cmake, .needs_roster = true},
    {MAKEFILES " *.mk Makefile.am", .merger = merge_makefile, .needs_roster = true},
    {"*.txt", .merger = merge_requirements}};

typedef struct {
    ViewPlan *plan;
    Strings paths;
    Map runner_packages;
    bool has_runner_packages;
} Mixing;

static const Row *row_for(const char *path) {
    for (size_t i = 0; i < LENGTH(ROWS); i++)
        if (name_among(path_name(path), ROWS[i].names))
            return &ROWS[i];
    return NULL;
}

static bool is_rust(const char *path) {
    return name_among(path, "*.rs");
}

/* The tree that has the pinned version of the file, or lacks it if the file counts as added. */
static const Tree *pinned_tree_for(const ViewPlan *plan, const char *path) {
    SCOPED_POOL(local);
    const ViewOptions *options = plan->options;
    if (is_rust(path))
        return options->tests;
    if (tree_find(options->harness, path))
        return options->harness;

    /* Settings that were merged into an old folder would govern its old tests. Only a new package
     * may bring its own. */
    const char *folder = path_parent(local, path);
    const bool is_old_folder = same(folder, ".") || tree_has_folder(options->harness, folder);
    const bool is_found_unasked = name_among(path_name(path), SETTINGS_FOUND_UNASKED);
    if (plan->harness_has_tests && is_old_folder && is_found_unasked)
        return options->harness;
    return options->tests;
}

static bool is_text(const TreeFile *file) {
    return !file || (file->kind != FILE_LINK && file->size <= PINNED_LARGEST_TEXT);
}

static bool load_text(Pool *pool, const Tree *tree, const TreeFile *file, Buf *text, Error *error) {
    *text = buf_new(pool);
    if (!file || !is_text(file))
        return true;
    return tree_load(pool, tree, file, text, error);
}

static bool note_runner_packages(Mixing *mixing, const char *path, Error *error) {
    SCOPED_POOL(local);
    ViewPlan *plan = mixing->plan;
    const Row *row = row_for(path);
    const Tree *pinned_tree = pinned_tree_for(plan, path);
    Merge merge = {.pool = local, .plan = plan, .path = path};
    if (!row || (!row->find_runners && row->merger != merge_package_json))
        return true;
    if (!load_text(local, pinned_tree, tree_find(pinned_tree, path), &merge.pinned, error))
        return false;
    if (row->find_runners)
        row->find_runners(&merge, plan->pool, &mixing->runner_packages);
    else if (strstr(merge.pinned.data, "vitest"))
        (void)map_add(plan->pool, &mixing->runner_packages, "vitest");
    return true;
}

/* Locks are large, so they are read only once a Node manifest, pnpm's lock or Vite's settings have
 * changed. */
static bool find_runner_packages(Mixing *mixing, const char *path, Error *error) {
    if (mixing->has_runner_packages ||
        !name_among(path_name(path), NODE_MANIFESTS " pnpm-lock.yaml vite.config.*"))
        return true;
    mixing->has_runner_packages = true;
    EACH (other, mixing->paths)
        if (!note_runner_packages(mixing, *other, error))
            return false;
    return true;
}

/* A lock must agree with its manifests, so they are put back with it. The manifests of new packages
 * stay. */
static void put_back_whole(const Mixing *mixing, const char *path) {
    SCOPED_POOL(local);
    ViewPlan *plan = mixing->plan;
    const Row *row = row_for(path);
    const Tree *pinned_tree = pinned_tree_for(plan, path);
    const char *folder = path_parent(local, path);
    plan_take(plan, path, pinned_tree);
    if (!row || !row->manifests || !tree_find(pinned_tree, path))
        return;

    EACH (other, mixing->paths) {
        const Tree *other_tree = pinned_tree_for(plan, *other);
        const bool is_below = same(folder, ".") || path_within(*other, folder);
        if (is_below && name_among(path_name(*other), row->manifests) &&
            tree_find(other_tree, *other))
            plan_take(plan, *other, other_tree);
    }
}

static bool merge_texts(Mixing *mixing, const Row *row, const char *path, Error *error) {
    SCOPED_POOL(local);
    ViewPlan *plan = mixing->plan;
    const Tree *pinned_tree = pinned_tree_for(plan, path);
    const TreeFile *own = tree_find(plan->options->code, path);
    const TreeFile *pinned = tree_find(pinned_tree, path);
    Merge merge = {.pool = local,
                   .plan = plan,
                   .path = path,
                   .is_added = !pinned,
                   .runner_packages = &mixing->runner_packages,
                   .out = buf_new(local)};
    if (!find_runner_packages(mixing, path, error))
        return false;
    if (!load_text(local, plan->options->code, own, &merge.own, error))
        return false;
    if (!load_text(local, pinned_tree, pinned, &merge.pinned, error))
        return false;

    /* Putting a Rust source back whole would test the old code, so report it as unpinned. */
    if (is_rust(path) && (!own || !is_text(own) || !is_text(pinned))) {
        if (*rust_tests_text(local, &merge.pinned))
            (void)map_add(plan->pool, &plan->unpinned, path);
        return true;
    }

    bool is_merged = false;
    if (is_text(own) && is_text(pinned))
        is_merged = row->merger(&merge);
    const bool is_kept = merge.out.size == merge.own.size &&
                         memcmp(merge.out.data, merge.own.data, merge.own.size) == 0;
    if (merge.has_unpinned_tests)
        (void)map_add(plan->pool, &plan->unpinned, path);
    if (!is_merged || (!own && !is_kept))
        put_back_whole(mixing, path);
    else if (!is_kept)
        plan_write(plan, own, &merge.out);
    return true;
}

static bool choose_for(Mixing *mixing, const char *path, Error *error) {
    ViewPlan *plan = mixing->plan;
    const ViewOptions *options = plan->options;
    const Tree *pinned_tree = pinned_tree_for(plan, path);
    const TreeFile *pinned = tree_find(pinned_tree, path);
    const Row *row = row_for(path);
    bool is_same = false;
    if (map_get(&plan->choices, path))
        return true;
    if (!tree_same_file(options->code, tree_find(options->code, path), pinned_tree, pinned,
                        &is_same, error))
        return false;
    if (is_same)
        return true;
    if (row && (options->has_roster || !row->needs_roster))
        return merge_texts(mixing, row, path, error);
    if (pinned)
        put_back_whole(mixing, path);
    return true;
}

bool mixed_plan(ViewPlan *plan, Error *error) {
    const Tree *const trees[] = {plan->options->code, plan->options->tests, plan->options->harness};
    Mixing mixing = {.plan = plan};
    Map seen = {0};
    for (size_t i = 0; i < LENGTH(trees); i++)
        EACH (file, trees[i]->files) {
            if (pinned_kind(plan->options->patterns, file->path) != PINNED_MIXED)
                continue;
            if (map_add(plan->pool, &seen, file->path))
                VEC_PUSH(plan->pool, &mixing.paths, file->path);
        }

    EACH (path, mixing.paths)
        if (!choose_for(&mixing, *path, error))
            return false;
    return true;
}
