#include "examiner/snapshot/listing.h"

#include "base/text.h"

void listing_add(json_t *listing, const TreeFile *file, const Digest *content) {
    SCOPED_POOL(local);
    const char *text = NULL;
    if (file->kind == FILE_LINK)
        text = pool_printf(local, "-> %s", text_percent_encode(local, file->target));
    else if (file->kind == FILE_EXECUTABLE)
        text = pool_printf(local, "%s x", content->text);
    else
        text = content->text;
    json_put(listing, text_percent_encode(local, file->path), json_string(text));
}

Strings listing_differences(Pool *pool, json_t *old, json_t *new) {
    Strings paths = {0};
    for (void *at = json_object_iter(old); at; at = json_object_iter_next(old, at))
        if (!json_equal(json_object_iter_value(at), json_object_get(new, json_object_iter_key(at))))
            VEC_PUSH(pool, &paths, pool_printf(pool, "%s", json_object_iter_key(at)));
    for (void *at = json_object_iter(new); at; at = json_object_iter_next(new, at))
        if (!json_object_get(old, json_object_iter_key(at)))
            VEC_PUSH(pool, &paths, pool_printf(pool, "%s", json_object_iter_key(at)));
    strings_sort(&paths);
    return paths;
}

bool listing_of_tree(Pool *pool, const Tree *tree, json_t **listing, Error *error) {
    SCOPED_POOL(local);
    Hasher *hasher = hasher_new(local);
    *listing = json_own(pool, json_build("{}"));
    EACH (file, tree->files) {
        if (file->kind != FILE_LINK && !tree_read(tree, file, hasher_sink(hasher), error))
            return false;
        const Digest digest = hasher_finish(hasher);
        listing_add(*listing, file, &digest);
    }
    return true;
}
