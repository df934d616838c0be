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
    if (!fingerprint_get(sources, patterns, sources->snapshot, &own, error) ||
        !fingerprint_get(sources, patterns, sources->base, &of_base, error) ||
        !fingerprint_get(sources, patterns, sources->reference, &of_reference, error))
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

static bool make(const Views *views, const Tree *code, ViewKind kind, bool keeps_build,
                 PinnedView *view, Error *error) {
    const PinSources *sources = views->sources;
    LazyTree *tests = kind == VIEW_OF_REFERENCE ? sources->reference : sources->base;
    LazyTree *harness = kind == VIEW_OF_BASE ? sources->base : sources->reference;
    ViewOptions options = {.patterns = views->patterns,
                           .code = code,
                           .has_roster = keeps_build,
                           .cache = sources->project->cache.real};
    if (!sources_open_accepted(sources, tests, &options.tests, error) ||
        !sources_open_accepted(sources, harness, &options.harness, error))
        return false;
    if (kind == VIEW_OF_HELPERS && tests != harness && !put_back_helpers(views, &options, error))
        return false;
    return pinned_view(views->pool, &options, view, error) || FAIL_OPENLY(error);
}

bool views_of_snapshot(Views *views, ViewKind kind, bool keeps_build, const SnapshotView **view,
                       Error *error) {
    const Tree *code = views->sources->snapshot->tree;
    *view = views->of_snapshot[kind][keeps_build];
    if (*view)
        return true;
    SnapshotView *made = POOL_NEW(views->pool, SnapshotView);
    made->view.tree = code;
    if (!views->are_all_same && !make(views, code, kind, keeps_build, &made->view, error))
        return false;
    EACH (path, made->view.put_back)
        VEC_PUSH(views->pool, &made->files, *path);
    EACH (path, made->view.left_out)
        VEC_PUSH(views->pool, &made->files, *path);
    *view = views->of_snapshot[kind][keeps_build] = made;
    return true;
}

/* Leaves `made` as it is if the view is the base itself. */
static bool make_of_base(const Views *views, ViewKind kind, bool keeps_build, LazyTree **made,
                         Error *error) {
    const PinSources *sources = views->sources;
    const Tree *base = NULL;
    PinnedView view;
    Snapshot snapshot;
    if (!sources_open_accepted(sources, sources->base, &base, error) ||
        !make(views, base, kind, keeps_build, &view, error))
        return false;
    if (view.tree == sources->base->tree)
        return true;
    if (!snapshot_take(view.tree, (SnapshotCopies){0}, &snapshot, error))
        return false;
    *made = POOL_NEW(views->pool, LazyTree);
    **made = (LazyTree){snapshot.digest, view.tree};
    return true;
}

bool views_of_base(Views *views, ViewKind kind, bool keeps_build, LazyTree **view, Error *error) {
    *view = views->of_base[kind][keeps_build];
    if (*view)
        return true;
    LazyTree *made = views->sources->base;
    if (!views->are_all_same && !make_of_base(views, kind, keeps_build, &made, error))
        return false;
    *view = views->of_base[kind][keeps_build] = made;
    return true;
}

bool views_contents(Views *views, LazyTree *tree, TreeContents *contents, Error *error) {
    LazyTree *like_it = views->are_all_same ? views->sources->snapshot : tree;
    *contents = (TreeContents){0};
    if (!sources_open(views->sources, like_it, error))
        return false;
    contents->is_empty = like_it->tree->files.count == 0;
    EACH (file, like_it->tree->files) {
        contents->has_pinned_files = pinned_kind(views->patterns, file->path) != PINNED_NOT;
        if (contents->has_pinned_files)
            break;
    }
    return pinned_has_tests(views->patterns, like_it->tree, &contents->has_tests, error) ||
           FAIL_OPENLY(error);
}
