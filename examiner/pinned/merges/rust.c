/* Test modules and test functions inside Rust sources. */
#include "examiner/pinned/formats/rust.h"

#include "examiner/pinned/merges/merge.h"

#include <string.h>

/* Bytes of the builder's text, and what stands for them in the view. */
typedef struct {
    size_t start;
    size_t end;
    size_t order;
    const char *text;
} Splice;

typedef struct {
    Merge *merge;
    RustFile own;
    RustFile pinned;
    VEC(Splice) splices;
} Sources;

static int compare_splices(const void *left, const void *right) {
    const Splice *first = left;
    const Splice *second = right;
    if (first->start != second->start)
        return first->start < second->start ? -1 : 1;
    return first->order < second->order ? -1 : first->order > second->order;
}

static const char *text_of(Pool *pool, const Buf *text, const RustItem *item) {
    return pool_copy(pool, text->data + item->start, item->end - item->start);
}

static void splice(Sources *sources, size_t start, size_t end, const char *text) {
    const Splice added = {start, end, sources->splices.count, text};
    VEC_PUSH(sources->merge->pool, &sources->splices, added);
}

/* Items can share a name under different conditions, so each is numbered. */
static const char *numbered(Pool *pool, Map *counts, const char *path) {
    size_t *count = map_get(counts, path);
    if (!count) {
        count = POOL_NEW(pool, size_t);
        map_put(pool, counts, path, count);
    }
    return pool_printf(pool, "%s %zu", path, (*count)++);
}

/* A helper for tests, such as a mock, stays: the builder's code may name it. */
static bool is_added_test(const Merge *merge, const RustItem *item) {
    const char *text = text_of(merge->pool, &merge->own, item);
    const char *name = strrchr(item->path, ' ') + 1;
    if (!item->is_test || merge->plan->is_new_project)
        return false;
    if (item->is_declaration)
        return same(name, "tests") || same(name, "test");
    return strstr(text, "test]") || strstr(text, "#[test") || strstr(text, "::test(");
}

static void replace_tests(Sources *sources, Map *waiting, Map *modules) {
    const Merge *merge = sources->merge;
    Pool *pool = merge->pool;
    Map counts = {0};
    size_t replaced_to = 0;
    EACH (item, sources->own.items) {
        if (item->start < replaced_to)
            continue;
        const char *key = numbered(pool, &counts, item->path);
        const RustItem *pinned = map_get(waiting, key);
        /* A helper that was only for tests may have become part of the code. */
        const bool is_promoted = pinned && !item->is_test && !mentions_tests(item->path) &&
                                 !strstr(text_of(pool, &merge->pinned, pinned), "test]");
        if (pinned)
            map_put(pool, waiting, key, NULL);
        if (pinned && !is_promoted) {
            const char *text = text_of(pool, &merge->pinned, pinned);
            const char *own = text_of(pool, &merge->own, item);
            const int blanks = (int)strspn(own, " \t\r\n");
            splice(sources, item->start, item->end,
                   pool_printf(pool, "%.*s%s", blanks, own, text + strspn(text, " \t\r\n")));
            replaced_to = item->end;
        } else if (is_added_test(merge, item)) {
            splice(sources, item->start, item->end, "");
        } else if (item->last_item_end > 0) {
            map_put(pool, modules, item->path, item);
        }
    }
}

static void put_back_tests(Sources *sources) {
    Merge *merge = sources->merge;
    Pool *pool = merge->pool;
    Map counts = {0};
    Map waiting = {0};
    Map modules = {0};
    Strings keys = {0};
    EACH (item, sources->pinned.items) {
        const char *key = numbered(pool, &counts, item->path);
        if (!item->is_test)
            continue;
        map_put(pool, &waiting, key, item);
        VEC_PUSH(pool, &keys, key);
    }
    replace_tests(sources, &waiting, &modules);
    EACH (key, keys) {
        const RustItem *item = map_get(&waiting, *key);
        if (!item)
            continue;
        const RustItem *module = map_get(&modules, item->parent);
        const size_t place = module ? module->last_item_end : sources->own.last_item_end;
        const char *text = text_of(pool, &merge->pinned, item);
        if (!module && *item->parent)
            merge->has_unpinned_tests = true;
        else if (place == 0)
            splice(sources, merge->own.size, merge->own.size, pool_printf(pool, "\n%s\n", text));
        else
            splice(sources, place, place, text);
    }
}

bool merge_rust(Merge *merge) {
    Sources sources = {.merge = merge};
    const bool is_pinned_read = rust_parse(merge->pool, &merge->pinned, &sources.pinned);
    if (is_pinned_read && sources.pinned.is_all_tests)
        return false;
    /* Putting the whole file back would test the old code in the place of the new. */
    if (!is_pinned_read || !rust_parse(merge->pool, &merge->own, &sources.own)) {
        merge->has_unpinned_tests = *rust_tests_text(merge->pool, &merge->pinned) != '\0';
        return merge_keep(merge);
    }
    put_back_tests(&sources);
    VEC_SORT(&sources.splices, compare_splices);
    size_t copied = 0;
    EACH (part, sources.splices) {
        if (part->start > copied)
            buf_add(&merge->out, merge->own.data + copied, part->start - copied);
        buf_puts(&merge->out, part->text);
        copied = part->end > copied ? part->end : copied;
    }
    buf_puts(&merge->out, merge->own.data + copied);
    return true;
}
