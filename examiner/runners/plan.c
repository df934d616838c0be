#include "examiner/runners/plan.h"

#include "base/map.h"
#include "base/path.h"

#include <string.h>

enum { LARGEST_SOURCE = 16 * MIB, NAME_LETTERS = 12 };

RunnerOptions runner_options_new(Pool *pool, const Tree *tree, const char *folder) {
    RunnerOptions options = {.tree = tree, .folder = folder};
    EACH (file, tree->files)
        if (starts_with(file->path, folder))
            VEC_PUSH(pool, &options.paths, file->path + strlen(folder));
    return options;
}

static const TreeFile *find_file(const RunnerOptions *options, const char *path) {
    SCOPED_POOL(local);
    return tree_find(options->tree, pool_printf(local, "%s%s", options->folder, path));
}

bool runner_has(const RunnerOptions *options, const char *path) {
    return find_file(options, path) != NULL;
}

bool runner_load(Pool *pool, const RunnerOptions *options, const char *path, Buf *text,
                 Error *error) {
    const TreeFile *file = find_file(options, path);
    if (file && file->kind != FILE_LINK && file->size <= LARGEST_SOURCE)
        return tree_load(pool, options->tree, file, text, error);
    *text = buf_new(pool);
    return true;
}

bool runner_mentions(const RunnerOptions *options, const char *path, const char *word) {
    SCOPED_POOL(local);
    Buf text;
    Error unread;
    if (!runner_load(local, options, path, &text, &unread))
        return false;
    return strstr(text.data, word) != NULL;
}

const char *runner_fresh_name(Pool *pool, RunnerOptions *options) {
    SCOPED_POOL(local);
    Hasher *hasher = hasher_new(local);
    hasher_add(hasher, options->secret.text, strlen(options->secret.text));
    hasher_add(hasher, &options->names_drawn, sizeof options->names_drawn);
    options->names_drawn++;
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
    Map counts = {0};
    const char *commonest = otherwise;
    size_t most = 0;
    EACH (path, *paths) {
        const char *folder = runner_folder_of(local, *path);
        size_t *count = map_get(&counts, folder);
        if (!count) {
            count = POOL_NEW(local, size_t);
            map_put(local, &counts, folder, count);
        }
        (*count)++;
        if (*count > most) {
            most = *count;
            commonest = folder;
        }
    }
    return pool_printf(pool, "%s", commonest);
}
