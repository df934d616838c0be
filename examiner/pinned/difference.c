#include "examiner/pinned/difference.h"

#include "examiner/pinned/formats/rust.h"
#include "examiner/pinned/indirect_pins.h"
#include "examiner/pinned/name_list.h"
#include "examiner/pinned/shadowing.h"

#include <string.h>

static int compare_changes(const void *left, const void *right) {
    return strcmp(((const PinnedChange *)left)->path, ((const PinnedChange *)right)->path);
}

static PinnedKind kind_of_added(const PinnedPatterns *patterns, const Shadowing *shadowing,
                                const TreeFile *file) {
    const PinnedKind kind = pinned_kind(patterns, file->path);
    if (kind != PINNED_NOT || pinned_is_taken_back(patterns, file->path))
        return kind;
    const bool shadows = shadows_runner(shadowing, file) || shadows_build(shadowing, file) ||
                         shadows_part_of_build(shadowing, file);
    return shadows ? PINNED_HARNESS : PINNED_NOT;
}

static bool rust_tests_in(Pool *pool, const Tree *tree, const TreeFile *file, const char **tests,
                          Error *error) {
    Buf text;
    *tests = "";
    if (!file || file->size > PINNED_LARGEST_TEXT)
        return true;
    if (!tree_load(pool, tree, file, &text, error))
        return false;
    *tests = rust_tests_text(pool, &text);
    return true;
}

static bool differs(const Shadowing *trees, const PinnedChange *change, bool *is_different,
                    Error *error) {
    SCOPED_POOL(local);
    const char *before = NULL;
    const char *after = NULL;
    bool is_same = false;
    if (!tree_same_file(trees->before, change->before, trees->after, change->after, &is_same,
                        error))
        return false;

    *is_different = !is_same;
    if (is_same || change->kind != PINNED_MIXED || !name_among(change->path, "*.rs"))
        return true;
    if (!rust_tests_in(local, trees->before, change->before, &before, error))
        return false;
    if (!rust_tests_in(local, trees->after, change->after, &after, error))
        return false;

    *is_different = !same(before, after);
    return true;
}

bool pinned_changes(Pool *pool, const PinnedPatterns *patterns, const Tree *before,
                    const Tree *after, PinnedChanges *changes, Error *error) {
    SCOPED_POOL(local);
    PinnedChanges candidates = {0};
    IndirectPins old_pins;
    IndirectPins new_pins;
    Map indirect = {0};
    bool has_tests = false;
    *changes = (PinnedChanges){0};
    if (!pinned_has_tests(patterns, before, &has_tests, error))
        return false;
    if (!indirect_pins(local, patterns, before, &old_pins, error))
        return false;
    if (!indirect_pins(local, patterns, after, &new_pins, error))
        return false;

    const Shadowing trees = {.before = before, .after = after, .is_new_project = !has_tests};
    /* A script that only the new Makefile runs becomes harness too, so a principal must see it. */
    EACH (pin, new_pins.files)
        map_put(local, &indirect, pin->path, pin);
    EACH (pin, old_pins.files)
        map_put(local, &indirect, pin->path, pin);

    EACH (file, before->files) {
        const IndirectPin *pin = map_get(&indirect, file->path);
        const PinnedKind kind = pin ? pin->kind : pinned_kind(patterns, file->path);
        if (kind != PINNED_NOT)
            VEC_PUSH(local, &candidates,
                     (PinnedChange){.path = file->path,
                                    .kind = kind,
                                    .before = file,
                                    .after = tree_find(after, file->path)});
    }

    EACH (file, after->files) {
        if (tree_find(before, file->path))
            continue;
        const IndirectPin *pin = map_get(&indirect, file->path);
        const PinnedKind kind = pin ? pin->kind : kind_of_added(patterns, &trees, file);
        if (kind != PINNED_NOT)
            VEC_PUSH(local, &candidates,
                     (PinnedChange){.path = file->path, .kind = kind, .after = file});
    }

    EACH (change, candidates) {
        bool is_different = false;
        if (!differs(&trees, change, &is_different, error))
            return false;
        if (is_different)
            VEC_PUSH(pool, changes, *change);
    }
    VEC_SORT(changes, compare_changes);
    return true;
}
