#include "examiner/reference/views.h"

#include "examiner/pinned/test_helpers.h"
#include "examiner/reference/accepted_change.h"
#include "examiner/reference/fingerprint.h"
#include "examiner/snapshot/snapshot.h"

bool views_start(Pool *pool, PinSources *sources, Views *views, Error *error) {
    const PinnedPatterns *patterns = pinned_compile(pool, &sources->project->baseline);
    Digest own;
    Digest of_base;
    Digest of_reference;
    *views = (Views){.pool = pool, .sources = sources, .patterns = patterns};
    if (!fingerprint_get(sources, patterns, sources->snapshot, &own, error))
        return FAIL_OPENLY(error);
    if (!fingerprint_get(sources, patterns, sources->base, &of_base, error))
        return FAIL_OPENLY(error);
    if (!fingerprint_get(sources, patterns, sources->reference, &of_reference, error))
        return FAIL_OPENLY(error);

    views->are_all_same = digest_equal(&own, &of_base) && digest_equal(&own, &of_reference);
    return true;
}

static bool put_back_helpers(const Views *views, ViewOptions *options, Error *error) {
    SCOPED_POOL(local);
    const Tree *reference = options->harness;
    Strings paths;
    if (!helpers_to_put_back(local, views->patterns, reference, options->tests, &paths, error))
        return FAIL_OPENLY(error);
    options->tests = accepted_apply(views->pool, options->tests, reference, &paths);
    return true;
}

static bool make_view(const Views *views, const Tree *code, ViewKind kind, bool keeps_build,
                      PinnedView *view, Error *error) {
    const PinSources *sources = views->sources;
    LazyTree *tests = kind == VIEW_OF_REFERENCE ? sources->reference : sources->base;
    LazyTree *harness = kind == VIEW_OF_BASE ? sources->base : sources->reference;
    ViewOptions options = {.patterns = views->patterns,
                           .code = code,
                           .has_roster = keeps_build,
                           .cache = sources->project->cache.real};
    if (!sources_open_accepted(sources, tests, &options.tests, error))
        return false;
    if (!sources_open_accepted(sources, harness, &options.harness, error))
        return false;
    if (kind == VIEW_OF_HELPERS && tests != harness) {
        if (!put_back_helpers(views, &options, error))
            return false;
    }

    if (!pinned_view(views->pool, &options, view, error))
        return FAIL_OPENLY(error);
    return true;
}

bool views_of_snapshot(Views *views, ViewKind kind, bool keeps_build, const SnapshotView **view,
                       Error *error) {
    const Tree *code = views->sources->snapshot->tree;
    *view = views->of_snapshot[kind][keeps_build];
    if (*view)
        return true;

    SnapshotView *made = POOL_NEW(views->pool, SnapshotView);
    made->view.tree = code;
    if (!views->are_all_same) {
        if (!make_view(views, code, kind, keeps_build, &made->view, error))
            return false;
    }

    EACH (path, made->view.put_back)
        VEC_PUSH(views->pool, &made->files, *path);
    EACH (path, made->view.left_out)
        VEC_PUSH(views->pool, &made->files, *path);
    views->of_snapshot[kind][keeps_build] = made;
    *view = made;
    return true;
}

/* Leaves `made` as it is if the view is the base itself. */
static bool make_of_base(const Views *views, ViewKind kind, bool keeps_build, LazyTree **made,
                         Error *error) {
    const PinSources *sources = views->sources;
    const Tree *base = NULL;
    PinnedView view;
    Snapshot snapshot;
    if (!sources_open_accepted(sources, sources->base, &base, error))
        return false;
    if (!make_view(views, base, kind, keeps_build, &view, error))
        return false;
    if (view.tree == sources->base->tree)
        return true;
    if (!snapshot_take(view.tree, (SnapshotCopies){0}, &snapshot, error))
        return false;

    *made = POOL_NEW(views->pool, LazyTree);
    **made = (LazyTree){.digest = snapshot.digest, .tree = view.tree};
    return true;
}

bool views_of_base(Views *views, ViewKind kind, bool keeps_build, LazyTree **view, Error *error) {
    *view = views->of_base[kind][keeps_build];
    if (*view)
        return true;
    LazyTree *made = views->sources->base;
    if (!views->are_all_same) {
        if (!make_of_base(views, kind, keeps_build, &made, error))
            return false;
    }
    views->of_base[kind][keeps_build] = made;
    *view = made;
    return true;
}

bool views_contents(Views *views, LazyTree *tree, TreeContents *contents, Error *error) {
    /* With equal fingerprints the snapshot gives the same answer, and it is already unpacked. */
    LazyTree *source = views->are_all_same ? views->sources->snapshot : tree;
    *contents = (TreeContents){0};
    if (!sources_open(views->sources, source, error))
        return false;

    contents->is_empty = source->tree->files.count == 0;
    EACH (file, source->tree->files) {
        contents->has_pinned_files = pinned_kind(views->patterns, file->path) != PINNED_NOT;
        if (contents->has_pinned_files)
            break;
    }

    if (!pinned_has_tests(views->patterns, source->tree, &contents->has_tests, error))
        return FAIL_OPENLY(error);
    return true;
}
