#include "examiner/runners/plan.h"

#include "base/index.h"
#include "base/path.h"

#include <string.h>

enum { LARGEST_SOURCE = 16 * MIB, NAME_LETTERS = 12 };

RunnerOrder runner_order(Pool *pool, const Tree *tree, const char *folder) {
    RunnerOrder order = {.tree = tree, .folder = folder};
    EACH (file, tree->files)
        if (starts_with(file->path, folder))
            VEC_PUSH(pool, &order.paths, file->path + strlen(folder));
    return order;
}

static const TreeFile *find(const RunnerOrder *order, const char *path) {
    SCOPED_POOL(local);
    return tree_find(order->tree, pool_printf(local, "%s%s", order->folder, path));
}

bool runner_has(const RunnerOrder *order, const char *path) {
    return find(order, path) != NULL;
}

bool runner_load(Pool *pool, const RunnerOrder *order, const char *path, Buf *text, Error *error) {
    const TreeFile *file = find(order, path);
    if (file && file->kind != FILE_LINK && file->size <= LARGEST_SOURCE)
        return tree_load(pool, order->tree, file, text, error);
    *text = buf_new(pool);
    return true;
}

bool runner_mentions(const RunnerOrder *order, const char *path, const char *word) {
    SCOPED_POOL(local);
    Buf text;
    Error unread;
    return runner_load(local, order, path, &text, &unread) && strstr(text.data, word);
}

const char *runner_fresh_name(Pool *pool, RunnerOrder *order) {
    SCOPED_POOL(local);
    Hasher *hasher = hasher_new(local);
    hasher_add(hasher, order->secret.text, strlen(order->secret.text));
    hasher_add(hasher, &order->names_drawn, sizeof order->names_drawn);
    order->names_drawn++;
    const RawDigest drawn = hasher_finish_raw(hasher);
    char *name = pool_alloc(pool, NAME_LETTERS + 1, 1);
    for (size_t i = 0; i < NAME_LETTERS; i++)
        name[i] = (char)('a' + drawn.bytes[i] % 26);
    return name;
}

void runner_add_file(Pool *pool, RunnerFiles *files, const char *path, const char *text) {
    RunnerFile file = {.path = path, .text = buf_new(pool), .kind = FILE_PLAIN};
    buf_puts(&file.text, text);
    VEC_PUSH(pool, files, file);
}

const char *runner_literal(Pool *pool, const char *text) {
    Buf pattern = buf_new(pool);
    for (const char *at = text; *at; at++) {
        if (strchr("*?[\\", *at))
            buf_puts(&pattern, "\\");
        buf_add(&pattern, at, 1);
    }
    return pattern.data;
}

const char *runner_folder_of(Pool *pool, const char *path) {
    return pool_copy(pool, path, (size_t)(path_name(path) - path));
}

const char *runner_commonest_folder(Pool *pool, const Strings *paths, const char *otherwise) {
    SCOPED_POOL(local);
    Index counts = {0};
    const char *commonest = otherwise;
    size_t most = 0;
    EACH (path, *paths) {
        const char *folder = runner_folder_of(local, *path);
        size_t *count = index_get(&counts, folder);
        if (!count) {
            count = POOL_NEW(local, size_t);
            index_put(local, &counts, folder, count);
        }
        if (++*count > most) {
            most = *count;
            commonest = folder;
        }
    }
    return pool_printf(pool, "%s", commonest);
}
