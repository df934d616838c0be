#include "examiner/pinned/merges/merge.h"

#include "base/path.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_PREFIX = 4 };

bool merge_keep(Merge *merge) {
    buf_set_size(&merge->out, 0);
    buf_add(&merge->out, merge->own.data, merge->own.size);
    return true;
}

const char *merge_path_of(const Merge *merge, const char *name) {
    static const char TOP[] = "/tree/";
    Pool *pool = merge->pool;
    const char *folder = pool_printf(pool, "%s%s", TOP, path_parent(pool, merge->path));
    const char *path = path_normalize(pool, path_join(pool, folder, name));
    return starts_with(path, TOP) ? path + strlen(TOP) : NULL;
}

bool mentions_tests(const char *name) {
    for (const char *at = strcasestr(name, "test"); at; at = strcasestr(at + 1, "test")) {
        const char *start = at;
        while (start > name && at - start <= LONGEST_PREFIX && isalpha((unsigned char)start[-1]))
            start--;
        const size_t length = (size_t)(at - start);
        const bool starts_word = length == 0 || (*at == 'T' && at[1] == 'e');
        /* As in ctest and gtest, pytest, doctest and unittest. */
        const bool is_compound = length == 1 || strncasecmp(start, "py", length) == 0 ||
                                 strncasecmp(start, "doc", length) == 0 ||
                                 strncasecmp(start, "unit", length) == 0;
        if (starts_word || is_compound)
            return true;
    }
    return false;
}

/* The pinned statements of one setting, in their order. */
typedef struct {
    VEC(const Statement *) statements;
    size_t placed;
} Queue;

bool merge_statements(Merge *merge, const Statements *own, const Statements *pinned) {
    SCOPED_POOL(local);
    Map queues = {0};
    bool is_changed = false;
    EACH (statement, *pinned) {
        if (!statement->setting)
            continue;
        Queue *queue = map_get(&queues, statement->setting);
        if (!queue) {
            queue = POOL_NEW(local, Queue);
            map_put(local, &queues, statement->setting, queue);
        }
        VEC_PUSH(local, &queue->statements, statement);
    }
    EACH (statement, *own) {
        Queue *queue = statement->setting ? map_get(&queues, statement->setting) : NULL;
        const char *text = statement->setting ? "" : statement->text;
        if (queue && queue->placed < queue->statements.count)
            text = queue->statements.items[queue->placed++]->text;
        buf_puts(&merge->out, text);
        is_changed |= !same(text, statement->text);
    }
    EACH (statement, *pinned) {
        Queue *queue = statement->setting ? map_get(&queues, statement->setting) : NULL;
        if (!queue || queue->placed == queue->statements.count ||
            queue->statements.items[queue->placed] != statement)
            continue;
        buf_puts(&merge->out, statement->text);
        queue->placed++;
        is_changed = true;
    }
    return is_changed || merge_keep(merge);
}
