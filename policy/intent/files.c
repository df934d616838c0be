#include "policy/intent/files.h"

#include "base/file_tree.h"
#include "base/map.h"
#include "base/path.h"
#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

#define MARK_START "<!-- warrant: file "
#define MARK_END " -->\n"

bool intent_files_normalize(Pool *pool, const char *file, const Buf *bytes, Buf *text,
                            Error *error) {
    const size_t valid = text_valid_length(bytes->data, bytes->size);
    size_t line = 1;
    *text = buf_new(pool);
    for (size_t at = starts_with(bytes->data, "\xef\xbb\xbf") ? 3 : 0; at < valid; at++) {
        const char byte = bytes->data[at];
        if (byte == '\r' && bytes->data[at + 1] == '\n')
            continue;
        buf_add(text, byte == '\r' ? "\n" : &byte, 1);
        line += byte == '\r' || byte == '\n';
    }
    return valid == bytes->size ||
           FAIL(error, "%s:%zu: not UTF-8 text, or a NUL in it; save the file as UTF-8", file,
                line);
}

static bool has_name(const char *path, const char *pattern) {
    return fnmatch(pattern, path_name(path), FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

bool intent_files_is_gherkin(const char *path) {
    return has_name(path, "*.feature");
}

bool intent_files_is_named_by_folder(const char *path) {
    return has_name(path, "@(spec|requirements|bugfix).md");
}

static const char *folder_of(Pool *pool, const char *path) {
    return pool_copy(pool, path, (size_t)(path_name(path) - path));
}

static bool is_plan(const char *path) {
    return has_name(path, "@(tasks|design).md");
}

/* The folders in which a tool keeps plans, tasks and notes beside a spec. A plan alone makes none,
 * since people's own folders have those too, beside files with promises. */
static Map tool_folders(Pool *pool, const Tree *tree) {
    Map with_plans = {0};
    Map folders = {0};
    EACH (file, tree->files)
        if (is_plan(file->path))
            (void)map_add(pool, &with_plans, folder_of(pool, file->path));
    EACH (file, tree->files) {
        const char *folder = folder_of(pool, file->path);
        const bool is_planned =
            intent_files_is_named_by_folder(file->path) && map_get(&with_plans, folder);
        if (is_planned || has_name(file->path, "@(spec|proposal).md"))
            (void)map_add(pool, &folders, folder);
    }
    return folders;
}

static bool is_in_any(const Map *folders, const char *path) {
    SCOPED_POOL(local);
    for (const char *end = path; end; end = strchr(end, '/') ? strchr(end, '/') + 1 : NULL)
        if (map_get(folders, pool_copy(local, path, (size_t)(end - path))))
            return true;
    return false;
}

static bool is_spec(const Map *folders_of_tools, const char *path) {
    SCOPED_POOL(local);
    const char *rooted = pool_printf(local, "/%s", path);
    /* spec-kit's review of a spec, which has the name of Kiro's spec. */
    if (strstr(rooted, "/checklists/requirements.md"))
        return false;
    if (intent_files_is_gherkin(path) || intent_files_is_named_by_folder(path))
        return true;
    if (same(path, INTENT_OWN_FILE))
        return true;
    const bool is_note =
        has_name(path, "@(README|AGENTS|CLAUDE|CHANGELOG).md") || starts_with(path, "steering/");
    if (is_note || is_plan(path))
        return false;
    return has_name(path, "*.md") && !is_in_any(folders_of_tools, path);
}

/* OpenSpec keeps its past changes in changes/archive. */
static bool is_left_out(const void *top, const char *path, bool is_folder) {
    SCOPED_POOL(local);
    if (!is_folder)
        return path_name(path)[0] == '.';
    const char *whole = path_join(local, top, path);
    return has_name(path, "@(node_modules|.git)") || fnmatch("*/changes/archive", whole, 0) == 0;
}

static bool add_file(Buf *joined, const char *real, const char *path, const Buf *bytes,
                     Error *error) {
    SCOPED_POOL(local);
    Buf text;
    if (!intent_files_normalize(local, real, bytes, &text, error))
        return false;
    if (starts_with(text.data, MARK_START) || strstr(text.data, "\n" MARK_START))
        return FAIL(error, "%s: no line may start with \"" MARK_START "\"", real);
    if (!same(text_clean(local, path), path))
        return FAIL(error, "%s: give the file a name of printable UTF-8", real);
    buf_printf(joined, MARK_START "%s" MARK_END "%s", path, text.data);
    if (joined->data[joined->size - 1] != '\n')
        buf_puts(joined, "\n");
    return joined->size <= INTENT_LARGEST_FILE ||
           FAIL(error, "%s: the intent's files are past the limit of 4 MiB together", real);
}

static bool is_folder(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}

static bool join_folder(Pool *pool, const char *folder, Buf *joined, Error *error) {
    SCOPED_POOL(local);
    Tree *tree = NULL;
    if (!tree_list_filtered(local, folder, (TreeFilter){is_left_out, folder}, &tree, error))
        return false;
    const Map folders_of_tools = tool_folders(local, tree);
    *joined = buf_new(pool);
    EACH (file, tree->files) {
        const char *real = path_join(local, folder, file->path);
        const bool is_wanted = is_spec(&folders_of_tools, file->path);
        Buf bytes;
        /* It could lead into the workspace, or to a hidden check. */
        if (file->kind == FILE_LINK && (is_wanted || is_folder(real)))
            return FAIL(error, "%s is a link, and a folder of specs may hold none", real);
        if (!is_wanted)
            continue;
        if (!file_read(local, real, INTENT_LARGEST_FILE, &bytes, error))
            return false;
        if (!add_file(joined, real, file->path, &bytes, error))
            return false;
    }
    return joined->size > 0 || FAIL(error, "%s holds no Markdown or feature file to read", folder);
}

bool intent_files_join(Pool *pool, const char *path, Buf *text, Error *error) {
    Buf bytes;
    if (is_folder(path))
        return join_folder(pool, path, text, error);
    if (!file_read(pool, path, INTENT_LARGEST_FILE, &bytes, error))
        return false;
    if (!intent_files_is_gherkin(path)) {
        *text = bytes;
        return true;
    }
    *text = buf_new(pool);
    return add_file(text, path, path_name(path), &bytes, error);
}

IntentFiles intent_files_split(Pool *pool, const Buf *text) {
    IntentFiles files = {0};
    const bool is_joined = starts_with(text->data, MARK_START);
    if (!is_joined) {
        VEC_PUSH(pool, &files, (IntentFile){.path = "", .text = *text});
        return files;
    }
    size_t line = 1;
    for (const char *at = text->data; *at; line++) {
        const char *end = strchrnul(at, '\n');
        end += *end == '\n';
        const size_t length = (size_t)(end - at);
        if (starts_with(at, MARK_START)) {
            const size_t frame = strlen(MARK_START MARK_END);
            const char *path =
                pool_copy(pool, at + strlen(MARK_START), length > frame ? length - frame : 0);
            VEC_PUSH(pool, &files, (IntentFile){path, buf_new(pool), line});
        } else if (files.count > 0) {
            buf_add(&files.items[files.count - 1].text, at, length);
        }
        at = end;
    }
    return files;
}
