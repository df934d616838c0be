/* Merges a Rust source: puts back its test modules and test functions, and leaves out added ones.
 */
#include "examiner/pinned/formats/rust.h"

#include "examiner/pinned/merges/merge.h"

#include <string.h>

/* Bytes of the builder's text, and what stands for them in the view. */
typedef struct {
    size_t start;
    size_t end;
    size_t order; /* keeps splices at the same place in the order in which they were made */
    const char *text;
} Splice;

typedef struct {
    Merge *merge;
    RustFile own;
    RustFile pinned;
    VEC(Splice) splices;
} RustMerge;

static int compare_splices(const void *left, const void *right) {
    const Splice *first = left;
    const Splice *second = right;
    if (first->start != second->start)
        return first->start < second->start ? -1 : 1;
    if (first->order != second->order)
        return first->order < second->order ? -1 : 1;
    return 0;
}

static const char *text_of(Pool *pool, const Buf *text, const RustItem *item) {
    return pool_copy(pool, text->data + item->start, item->end - item->start);
}

static void splice(RustMerge *rust, size_t start, size_t end, const char *text) {
    const Splice added = {.start = start, .end = end, .order = rust->splices.count, .text = text};
    VEC_PUSH(rust->merge->pool, &rust->splices, added);
}

/* Items can share a name under different conditions, so each is numbered. */
static const char *numbered(Pool *pool, Map *counts, const char *path) {
    size_t *count = map_get(counts, path);
    if (!count) {
        count = POOL_NEW(pool, size_t);
        map_put(pool, counts, path, count);
    }
    const char *key = pool_printf(pool, "%s %zu", path, *count);
    (*count)++;
    return key;
}

/* Whether an added item is a test, to be left out. An added helper for tests, such as a mock,
 * stays, since the builder's code may name it. */
static bool is_added_test(const Merge *merge, const RustItem *item) {
    const char *text = text_of(merge->pool, &merge->own, item);
    const char *name = strrchr(item->path, ' ') + 1;
    if (!item->is_test || merge->plan->is_new_project)
        return false;
    if (item->is_declaration)
        return same(name, "tests") || same(name, "test");
    return strstr(text, "test]") || strstr(text, "#[test") || strstr(text, "::test(");
}

/* Goes through the builder's items. One that matches a pinned test in `waiting` is replaced, and
 * the test is taken off that map. The ordinary inline modules go into `modules`. */
static void replace_tests(RustMerge *rust, Map *waiting, Map *modules) {
    const Merge *merge = rust->merge;
    Pool *pool = merge->pool;
    Map counts = {0};
    size_t replaced_to = 0;

    EACH (item, rust->own.items) {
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
            splice(rust, item->start, item->end,
                   pool_printf(pool, "%.*s%s", blanks, own, text + strspn(text, " \t\r\n")));
            replaced_to = item->end;
        } else if (is_added_test(merge, item)) {
            splice(rust, item->start, item->end, "");
        } else if (item->last_item_end > 0) {
            map_put(pool, modules, item->path, item);
        }
    }
}

static void put_back_tests(RustMerge *rust) {
    Merge *merge = rust->merge;
    Pool *pool = merge->pool;
    Map counts = {0};
    Map waiting = {0};
    Map modules = {0};
    Strings keys = {0};

    EACH (item, rust->pinned.items) {
        const char *key = numbered(pool, &counts, item->path);
        if (!item->is_test)
            continue;
        map_put(pool, &waiting, key, item);
        VEC_PUSH(pool, &keys, key);
    }

    replace_tests(rust, &waiting, &modules);
    /* The tests that the builder has removed go at the end of their modules. */
    EACH (key, keys) {
        const RustItem *item = map_get(&waiting, *key);
        if (!item)
            continue;
        const RustItem *module = map_get(&modules, item->parent);
        const size_t place = module ? module->last_item_end : rust->own.last_item_end;
        const char *text = text_of(pool, &merge->pinned, item);
        if (!module && *item->parent)
            merge->has_unpinned_tests = true;
        else if (place == 0)
            splice(rust, merge->own.size, merge->own.size, pool_printf(pool, "\n%s\n", text));
        else
            splice(rust, place, place, text);
    }
}

bool merge_rust(Merge *merge) {
    RustMerge rust = {.merge = merge};
    const bool is_pinned_read = rust_parse(merge->pool, &merge->pinned, &rust.pinned);
    if (is_pinned_read && rust.pinned.is_all_tests)
        return false;

    /* Putting the whole file back would test the old code in the place of the new. */
    bool are_both_read = false;
    if (is_pinned_read)
        are_both_read = rust_parse(merge->pool, &merge->own, &rust.own);
    if (!are_both_read) {
        merge->has_unpinned_tests = *rust_tests_text(merge->pool, &merge->pinned) != '\0';
        return merge_keep(merge);
    }

    put_back_tests(&rust);
    VEC_SORT(&rust.splices, compare_splices);
    size_t copied = 0;
    EACH (part, rust.splices) {
        if (part->start > copied)
            buf_add(&merge->out, merge->own.data + copied, part->start - copied);
        buf_puts(&merge->out, part->text);
        if (part->end > copied)
            copied = part->end;
    }
    buf_puts(&merge->out, merge->own.data + copied);
    return true;
}
