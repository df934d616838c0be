#include "examiner/pinned/view.h"

#include "base/path.h"
#include "examiner/pinned/defaults.h"
#include "examiner/pinned/doctests.h"
#include "examiner/pinned/formats/lines.h"
#include "examiner/pinned/indirect_pins.h"
#include "examiner/pinned/mixed_files.h"
#include "examiner/pinned/name_list.h"
#include "examiner/pinned/shadowing.h"
#include "examiner/pinned/view_plan.h"

/* The indirect pins of the two trees that a view takes files from. */
typedef struct {
    IndirectPins of_tests;
    IndirectPins of_harness;
} Indirect;

static void put_back_all(ViewPlan *plan, const Tree *tree, const IndirectPins *pins,
                         PinnedKind kind) {
    EACH (pin, pins->files)
        if (pin->kind == kind)
            plan_take(plan, pin->path, tree);
    EACH (file, tree->files)
        if (pinned_kind(plan->options->patterns, file->path) == kind)
            plan_take(plan, file->path, tree);
}

static bool names_runner(const Buf *manifest) {
    SCOPED_POOL(local);
    const Strings words = line_words(local, manifest->data, " \t\r\n\"'<>=~!:,[]");
    EACH (word, words)
        if (name_among(*word, "pytest jest vitest mocha ava tap"))
            return true;
    return false;
}

/* A project's first tests may bring their runner with them, unless a manifest already names one. */
static bool may_add_runners(const ViewPlan *plan, bool *may_add, Error *error) {
    const ViewOptions *options = plan->options;
    *may_add = false;
    if (plan->harness_has_tests)
        return true;

    EACH (file, options->harness->files) {
        SCOPED_POOL(local);
        Buf text;
        if (!name_among(path_name(file->path), MANIFESTS) || file->size > PINNED_LARGEST_TEXT)
            continue;
        if (!tree_load(local, options->harness, file, &text, error))
            return false;
        if (names_runner(&text))
            return true;
    }
    *may_add = true;
    return true;
}

static PinnedKind kind_of_added(const PinnedPatterns *patterns, const Indirect *indirect,
                                const char *path) {
    const PinnedKind kind = pinned_kind(patterns, path);
    if (kind != PINNED_NOT || pinned_is_taken_back(patterns, path))
        return kind;
    if (indirect_kind_of_added(&indirect->of_harness, path) == PINNED_HARNESS)
        return PINNED_HARNESS;
    const bool is_test = indirect_kind_of_added(&indirect->of_tests, path) == PINNED_TEST;
    return is_test ? PINNED_TEST : PINNED_NOT;
}

/* Whether the view leaves out a file of the builder's for which no choice has been made. */
static bool is_left_out(const ViewPlan *plan, const Indirect *indirect, const TreeFile *file) {
    const ViewOptions *options = plan->options;
    const Shadowing runner = {.before = options->harness,
                              .after = options->code,
                              .is_new_project = plan->may_add_runners};

    /* Build files count as harness, so a file that was merged since the reference may not shadow
     * one either. */
    const Tree *built = plan->harness_has_tests ? options->harness : options->tests;
    const Shadowing build = {
        .before = built, .after = options->code, .is_new_project = plan->is_new_project};
    const PinnedKind kind = kind_of_added(options->patterns, indirect, file->path);
    if (kind == PINNED_HARNESS)
        return true;

    /* A package.json decides how the tests beside it find their modules. */
    const bool is_added_package = same(path_name(file->path), "package.json") &&
                                  !tree_find(options->tests, file->path) &&
                                  pinned_is_among_tests(options->patterns, file->path);
    const bool is_test = kind == PINNED_TEST || is_added_package;
    if (is_test && !plan->is_new_project && pinned_is_loaded_unasked(options->patterns, file))
        return true;

    const bool shadows = shadows_runner(&runner, file) || shadows_build(&build, file) ||
                         (!options->has_roster && shadows_part_of_build(&build, file));
    return shadows && !pinned_is_taken_back(options->patterns, file->path);
}

bool pinned_view(Pool *pool, const ViewOptions *options, PinnedView *view, Error *error) {
    SCOPED_POOL(local);
    ViewPlan plan = {.pool = local, .options = options};
    Indirect indirect;
    bool has_tests = false;
    if (options->code == options->tests && options->code == options->harness) {
        *view = (PinnedView){.tree = options->code};
        return true;
    }

    if (!pinned_has_tests(options->patterns, options->tests, &has_tests, error))
        return false;
    if (!pinned_has_tests(options->patterns, options->harness, &plan.harness_has_tests, error))
        return false;

    plan.is_new_project = !has_tests;
    if (!may_add_runners(&plan, &plan.may_add_runners, error))
        return false;
    if (!indirect_pins(local, options->patterns, options->tests, &indirect.of_tests, error))
        return false;
    if (!indirect_pins(local, options->patterns, options->harness, &indirect.of_harness, error))
        return false;

    /* The harness comes second, so it wins for a path that is both. */
    put_back_all(&plan, options->tests, &indirect.of_tests, PINNED_TEST);
    put_back_all(&plan, options->harness, &indirect.of_harness, PINNED_HARNESS);
    EACH (file, options->code->files)
        if (!map_get(&plan.choices, file->path) && is_left_out(&plan, &indirect, file))
            plan_leave_out(&plan, file->path);

    /* Merging asks which files the view has, so it follows the other choices. */
    if (!mixed_plan(&plan, error))
        return false;
    if (!doctests_find_changed(&plan, error))
        return false;
    return plan_assemble(pool, &plan, view, error);
}
