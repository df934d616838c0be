#include "policy/intent/files.h"

#include "base/file_tree.h"
#include "base/map.h"
#include "base/path.h"
#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define MARK_START "<!-- warrant: file "
#define MARK_END " -->\n"

bool intent_files_normalize(Pool *pool, const char *file, const Buf *bytes, Buf *text,
                            Error *error) {
    const size_t valid = text_valid_length(bytes->data, bytes->size);
    size_t line = 1;
    *text = buf_new(pool);
    const size_t start = starts_with(bytes->data, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    for (size_t at = start; at < valid; at++) {
        const char byte = bytes->data[at];
        if (byte == '\r' && bytes->data[at + 1] == '\n')
            continue;
        if (byte == '\r' || byte == '\n') {
            buf_puts(text, "\n");
            line++;
        } else {
            buf_add(text, &byte, 1);
        }
    }
    if (valid != bytes->size)
        return FAIL(error, "%s:%zu: not UTF-8 text, or a NUL in it; save the file as UTF-8", file,
                    line);
    return true;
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

/* The folders in which a spec tool keeps plans, tasks and notes beside a spec. Their other Markdown
 * files hold no promises. A plan alone does not mark such a folder, since people also keep plans
 * beside files that do hold promises. */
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

/* The folders' paths end in a slash, except that of the top, which is empty. */
static bool is_in_any(const Map *folders, const char *path) {
    SCOPED_POOL(local);
    if (map_get(folders, ""))
        return true;
    for (const char *slash = strchr(path, '/'); slash; slash = strchr(slash + 1, '/'))
        if (map_get(folders, pool_copy(local, path, (size_t)(slash + 1 - path))))
            return true;
    return false;
}

static bool is_spec(const Map *folders_of_tools, const char *path) {
    SCOPED_POOL(local);
    const char *rooted = pool_printf(local, "/%s", path);
    /* This is spec-kit's checklist for reviewing a spec. It only shares its name with Kiro's
     * specs. */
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

    /* Such a line would be taken for the start of another file when the text is split again. */
    if (starts_with(text.data, MARK_START) || strstr(text.data, "\n" MARK_START))
        return FAIL(error, "%s: no line may start with \"" MARK_START "\"", real);
    if (!same(text_clean(local, path), path))
        return FAIL(error, "%s: give the file a name of printable UTF-8", real);
    buf_printf(joined, MARK_START "%s" MARK_END "%s", path, text.data);
    if (joined->data[joined->size - 1] != '\n')
        buf_puts(joined, "\n");
    if (joined->size > INTENT_LARGEST_FILE)
        return FAIL(error, "%s: the intent's files are past the limit of 4 MiB together", real);
    return true;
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
        /* A link could lead into the workspace, which the builder can write, or to a hidden check,
         * which the builder would then be shown. */
        if (file->kind == FILE_LINK && (is_wanted || is_folder(real)))
            return FAIL(error, "%s is a link, and a folder of specs may hold none", real);
        if (!is_wanted)
            continue;
        if (!file_read(local, real, INTENT_LARGEST_FILE, &bytes, error))
            return false;
        if (!add_file(joined, real, file->path, &bytes, error))
            return false;
    }
    if (joined->size == 0)
        return FAIL(error, "%s holds no Markdown or feature file to read", folder);
    return true;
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
        if (*end == '\n')
            end++;
        const size_t length = (size_t)(end - at);
        if (starts_with(at, MARK_START)) {
            const size_t frame = strlen(MARK_START MARK_END);
            const char *path =
                pool_copy(pool, at + strlen(MARK_START), length > frame ? length - frame : 0);
            VEC_PUSH(pool, &files,
                     (IntentFile){.path = path, .text = buf_new(pool), .lines_before = line});
        } else if (files.count > 0) {
            buf_add(&files.items[files.count - 1].text, at, length);
        }
        at = end;
    }
    return files;
}
