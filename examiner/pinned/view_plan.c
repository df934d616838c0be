#include "examiner/pinned/view_plan.h"

#include "base/path.h"
#include "examiner/source/spool.h"

#include <string.h>

static void choose(ViewPlan *plan, Choice choice) {
    Choice *slot = map_get(&plan->choices, choice.path);
    choice.path = pool_copy(plan->pool, choice.path, strlen(choice.path));
    if (!slot) {
        slot = POOL_NEW(plan->pool, Choice);
        map_put(plan->pool, &plan->choices, choice.path, slot);
        VEC_PUSH(plan->pool, &plan->in_order, slot);
    }
    *slot = choice;
}

void plan_take(ViewPlan *plan, const char *path, const Tree *tree) {
    choose(plan, (Choice){.path = path, .tree = tree, .file = tree_find(tree, path)});
}

void plan_leave_out(ViewPlan *plan, const char *path) {
    choose(plan, (Choice){.path = path});
}

void plan_write(ViewPlan *plan, const TreeFile *like, const Buf *text) {
    Buf *copy = POOL_NEW(plan->pool, Buf);
    *copy = buf_new(plan->pool);
    buf_add(copy, text->data, text->size);
    choose(plan, (Choice){.path = like->path, .file = like, .text = copy});
}

bool plan_has(const ViewPlan *plan, const char *path) {
    const Choice *choice = map_get(&plan->choices, path);
    if (choice)
        return choice->file != NULL;
    return tree_find(plan->options->code, path) != NULL;
}

/* The paths that chosen files take up. No other file may lie under a chosen file, or take the place
 * of its folder: a link there would lead the chosen file's path elsewhere. */
typedef struct {
    Map files;
    Map folders;
} Claims;

static bool is_in_the_way(const Claims *claims, const char *path) {
    char above[TREE_LONGEST_PATH + 1];
    if (map_get(&claims->folders, path))
        return true;
    above[0] = '\0';
    strncat(above, path, TREE_LONGEST_PATH);
    for (char *slash = strrchr(above, '/'); slash; slash = strrchr(above, '/')) {
        *slash = '\0';
        if (map_get(&claims->files, above))
            return true;
    }
    return false;
}

static void claim(Pool *pool, Claims *claims, const char *path) {
    (void)map_add(pool, &claims->files, path);
    while (strchr(path, '/')) {
        path = path_parent(pool, path);
        if (!map_add(pool, &claims->folders, path))
            break;
    }
}

typedef struct {
    Pool *pool;
    Pool *local;
    const ViewPlan *plan;
    PinnedView *view;
    Claims claims;
    VEC(const Choice *) taken;
    Strings patch; /* a line for each difference */
} Assembly;

static bool digest_choice(const Choice *choice, Digest *digest, Error *error) {
    SCOPED_POOL(local);
    Hasher *hasher = hasher_new(local);
    if (choice->text)
        hasher_add(hasher, choice->text->data, choice->text->size);
    else if (choice->file->kind == FILE_LINK)
        hasher_add(hasher, choice->file->target, strlen(choice->file->target));
    else if (!tree_read(choice->tree, choice->file, hasher_sink(hasher), error))
        return false;
    *digest = hasher_finish(hasher);
    return true;
}

static void note_difference(Assembly *assembly, Strings *list, const char *path,
                            const char *outcome) {
    VEC_PUSH(assembly->pool, list, pool_copy(assembly->pool, path, strlen(path)));
    /* The length keeps a path with spaces or line ends from reading as another entry. */
    VEC_PUSH(assembly->local, &assembly->patch,
             pool_printf(assembly->local, "%zu %s %s", strlen(path), path, outcome));
}

static bool take_choice(Assembly *assembly, const Choice *choice, Error *error) {
    const Tree *code = assembly->plan->options->code;
    const TreeFile *own = tree_find(code, choice->path);
    bool is_same = false;
    Digest digest;
    if (!choice->file || is_in_the_way(&assembly->claims, choice->path)) {
        if (own)
            note_difference(assembly, &assembly->view->left_out, choice->path, "none");
        return true;
    }

    claim(assembly->local, &assembly->claims, choice->path);
    VEC_PUSH(assembly->local, &assembly->taken, choice);
    if (!choice->text) {
        if (!tree_same_file(code, own, choice->tree, choice->file, &is_same, error))
            return false;
    }

    if (is_same)
        return true;
    if (!digest_choice(choice, &digest, error))
        return false;

    note_difference(assembly, &assembly->view->put_back, choice->path,
                    pool_printf(assembly->local, "%d %s", (int)choice->file->kind, digest.text));
    return true;
}

static bool add_taken(Spool *spool, const Choice *choice, Error *error) {
    if (!choice->text) {
        tree_borrow(spool->pool, spool->tree, choice->tree, choice->file);
        return true;
    }
    const TreeFile written = {
        .path = choice->path, .size = choice->text->size, .kind = choice->file->kind};
    const Sink sink = spool_sink(spool);
    if (!spool_add(spool, written, NULL, error))
        return false;
    return sink.write(sink.context, choice->text->data, choice->text->size, error);
}

static bool build_tree(const Assembly *assembly, Error *error) {
    const ViewOptions *options = assembly->plan->options;
    const Tree *code = options->code;
    Spool spool;
    if (!spool_start(assembly->pool, options->cache, code->path, &spool, error))
        return false;

    EACH (choice, assembly->taken)
        if (!add_taken(&spool, *choice, error))
            return false;
    EACH (file, code->files) {
        const bool is_chosen = map_get(&assembly->plan->choices, file->path) != NULL;
        if (!is_chosen && !is_in_the_way(&assembly->claims, file->path))
            tree_borrow(assembly->pool, spool.tree, code, file);
    }

    spool.tree->commit = code->commit;
    spool.tree->into = code->into;
    spool.tree->repository = code->repository;
    spool.tree->tag = code->tag;
    spool.tree->changed = code->changed;
    spool.tree->left_out = code->left_out;
    return spool_finish(&spool, &assembly->view->tree, error);
}

bool plan_assemble(Pool *pool, const ViewPlan *plan, PinnedView *view, Error *error) {
    SCOPED_POOL(local);
    Assembly assembly = {.pool = pool, .local = local, .plan = plan, .view = view};
    *view = (PinnedView){.tree = plan->options->code};
    EACH (file, plan->options->tests->files)
        if (map_get(&plan->unpinned, file->path))
            VEC_PUSH(pool, &view->unpinned, file->path);

    EACH (choice, plan->in_order)
        if (!take_choice(&assembly, *choice, error))
            return false;
    EACH (file, plan->options->code->files)
        if (!map_get(&plan->choices, file->path) && is_in_the_way(&assembly.claims, file->path))
            note_difference(&assembly, &view->left_out, file->path, "none");
    strings_sort(&view->put_back);
    strings_sort(&view->left_out);
    strings_sort(&assembly.patch);
    if (assembly.patch.count == 0)
        return true;

    const char *patch = strings_join(local, &assembly.patch, "\n");
    view->patch = digest_of(patch, strlen(patch));
    return build_tree(&assembly, error);
}
