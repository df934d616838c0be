#include "examiner/bridge/test_side.h"

#include "base/path.h"
#include "examiner/pinned/indirect_pins.h"
#include "examiner/pinned/name_list.h"

/* These files say how the tests' own source is compiled. */
#define TRANSFORM_SETTINGS "tsconfig.json tsconfig.*.json jsconfig.json .swcrc"
/* Such sources are pinned only in part. The rest is the library, so the cell must not get them. */
#define SOURCES "*.py *.rs"
/* Only these count as mere data. Node may load any other file for a test's `require("./helper")`,
 * such as one without an extension, or helper.json in the place of helper/index.js. */
#define DATA "*.txt *.csv *.tsv *.md *.xml *.html *.png *.jpg *.gif"

bool test_side_is_transform(const char *path) {
    return name_among(path_name(path), TRANSFORM_SETTINGS);
}

bool test_side_can_run(const char *path) {
    return !name_among(path_name(path), DATA);
}

static bool is_for_tests(const PinnedPatterns *patterns, const IndirectPins *indirect,
                         const Map *led_to, const char *path) {
    const PinnedKind kind = pinned_kind(patterns, path);
    if (kind == PINNED_MIXED)
        return !name_among(path_name(path), SOURCES);
    if (kind != PINNED_NOT || map_get(led_to, path))
        return true;
    return indirect_kind_of_added(indirect, path) != PINNED_NOT || test_side_is_transform(path);
}

bool test_side_select(Pool *pool, const Baseline *baseline, const Tree *reference,
                      const Tree **tests, Error *error) {
    SCOPED_POOL(local);
    const PinnedPatterns *patterns = pinned_compile(local, baseline);
    IndirectPins indirect = {0};
    Map led_to = {0};
    if (!indirect_pins(local, patterns, reference, &indirect, error))
        return false;

    EACH (pin, indirect.files)
        (void)map_add(local, &led_to, pin->path);
    Tree *selected = POOL_NEW(pool, Tree);
    *selected = *reference;
    selected->files = (TreeFiles){0};

    EACH (file, reference->files)
        if (is_for_tests(patterns, &indirect, &led_to, file->path))
            VEC_PUSH(pool, &selected->files, *file);
    *tests = selected;
    return true;
}

static bool find_outdated(const Stage *stage, const Tree *reference, TestSide *side, Error *error) {
    SCOPED_POOL(local);
    const PinnedPatterns *patterns = pinned_compile(local, &stage->project->baseline);
    const Tree *snapshot = stage->unpacked;
    IndirectPins indirect = {0};
    if (!indirect_pins(local, patterns, reference, &indirect, error))
        return false;

    EACH (pin, indirect.files) {
        const TreeFile *copy = tree_find(side->tree, pin->path);
        const TreeFile *current = tree_find(snapshot, pin->path);
        bool is_same = false;
        if (!copy)
            continue;
        if (!tree_same_file(side->tree, copy, snapshot, current, &is_same, error))
            return false;
        if (!is_same)
            VEC_PUSH(stage->pool, &side->outdated, copy->path);
    }
    return true;
}

static bool write_tests(Unpacker *view, const Tree *tests, Error *error) {
    EACH (file, tests->files) {
        if (!unpack_begin(view, file, 0, error))
            return false;
        if (file->kind != FILE_LINK) {
            if (!tree_read(tests, file, unpack_sink(view), error))
                return false;
        }
        if (!unpack_end(view, error))
            return false;
    }
    return true;
}

/* Sorts the setup steps that declare inputs. Such a step sees no other file, so if its inputs equal
 * the reference's, its output serves the tests too, and its bit is set in `alike`. The others go
 * into `differing`, and must run again on the reference. */
static bool classify_steps(Pool *pool, const StepRuns *steps, const Tree *reference,
                           uint64_t *alike, Steps *differing, Error *error) {
    EACH (run, *steps) {
        View inputs;
        if (!run->step->has_inputs)
            continue;
        if (!folder_select(pool, reference, &run->step->inputs, &inputs, error))
            return false;
        if (digest_equal(&inputs.digest, &run->inputs.digest))
            *alike |= UINT64_C(1) << (run - steps->items);
        else
            VEC_PUSH(pool, differing, *run->step);
    }
    return true;
}

bool test_side_stage(Stage *stage, const StepRuns *steps, const Tree *reference, TestSide *side,
                     Steps *lacking, Error *error) {
    static const Tree NO_FILES = {.root = -1};
    SCOPED_POOL(local);
    Unpacker *view = NULL;
    *side = (TestSide){.tree = &NO_FILES, .layers.is_used = true};
    if (!stage_new_view(local, stage, &side->layers.view, &view, error))
        return FAIL_OPENLY(error);
    if (!reference)
        return true;
    if (!test_side_select(stage->pool, &stage->project->baseline, reference, &side->tree, error))
        return FAIL_OPENLY(error);
    if (!write_tests(view, side->tree, error))
        return FAIL_OPENLY(error);
    if (!find_outdated(stage, reference, side, error))
        return FAIL_OPENLY(error);
    if (!classify_steps(stage->pool, steps, reference, &side->layers.steps, lacking, error))
        return FAIL_OPENLY(error);
    return true;
}
