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
    if (!starts_with(path, TOP))
        return NULL;
    return path + strlen(TOP);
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

/* A Queue for each setting among `statements`. */
static Map queue_settings(Pool *pool, const Statements *statements) {
    Map queues = {0};
    EACH (statement, *statements) {
        if (!statement->setting)
            continue;
        Queue *queue = map_get(&queues, statement->setting);
        if (!queue) {
            queue = POOL_NEW(pool, Queue);
            map_put(pool, &queues, statement->setting, queue);
        }
        VEC_PUSH(pool, &queue->statements, statement);
    }
    return queues;
}

/* The text that stands in the view for a statement of the builder's. A setting gives way to the
 * next pinned statement of that setting, or to nothing. */
static const char *take_replacement(const Map *queues, const Statement *own) {
    if (!own->setting)
        return own->text;
    Queue *queue = map_get(queues, own->setting);
    if (!queue || queue->placed == queue->statements.count)
        return "";
    const Statement *pinned = queue->statements.items[queue->placed];
    queue->placed++;
    return pinned->text;
}

bool merge_statements(Merge *merge, const Statements *own, const Statements *pinned) {
    SCOPED_POOL(local);
    const Map queues = queue_settings(local, pinned);
    bool is_changed = false;
    EACH (statement, *own) {
        const char *text = take_replacement(&queues, statement);
        buf_puts(&merge->out, text);
        if (!same(text, statement->text))
            is_changed = true;
    }

    /* The pinned settings that the builder has removed go at the end, in their order. */
    EACH (statement, *pinned) {
        if (!statement->setting)
            continue;
        Queue *queue = map_get(&queues, statement->setting);
        const bool has_more = queue && queue->placed < queue->statements.count;
        if (!has_more || queue->statements.items[queue->placed] != statement)
            continue;
        buf_puts(&merge->out, statement->text);
        queue->placed++;
        is_changed = true;
    }

    if (!is_changed)
        return merge_keep(merge);
    return true;
}
