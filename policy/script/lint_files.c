#include "policy/script/lint_files.h"

#include "base/path.h"
#include "policy/script/commands.h"
#include "policy/script/exit_status.h"

#include <string.h>

#define LARGEST_SCRIPT MIB

typedef struct {
    const Reader *reader;
    const Folder *folder;
    const Check *check;
    Map *done;
} Search;

const char *script_own_path(Pool *pool, const char *word, bool in_folder) {
    static const char *const TOPS[] = {"$WARRANT_CHECK_DIR/", "${WARRANT_CHECK_DIR}/",
                                       "/warrant/check/"};
    const char *path = in_folder && word[0] != '/' ? word : NULL;
    for (size_t i = 0; i < LENGTH(TOPS); i++)
        if (starts_with(word, TOPS[i]))
            path = word + strlen(TOPS[i]);
    if (!path)
        return NULL;
    return path_normalize(pool, path) + 1;
}

bool script_can_read(const TreeFile *file) {
    return file->kind != FILE_LINK && file->size <= LARGEST_SCRIPT;
}

/* The file of the check's folder that a word names, or NULL. */
static const TreeFile *file_named(const Search *search, const char *word, bool in_folder) {
    SCOPED_POOL(local);
    const char *path = script_own_path(local, word, in_folder);
    if (!path)
        return NULL;
    const TreeFile *file = tree_find(search->folder->tree, path);
    if (!file || !script_can_read(file))
        return NULL;
    return file;
}

/* Whether a shell runs the file. That is so if its "#!" line names one, whose options are then
 * noted, or if it is text with no such line. */
static bool is_for_shell(const Buf *file, BashOptions *options) {
    SCOPED_POOL(local);
    const char *text = file->data;
    if (!starts_with(text, "#!"))
        return strlen(text) == file->size;
    const char *line = pool_copy(local, text + 2, strcspn(text + 2, "\n"));
    const Strings words = strings_split(local, line, ' ');
    bool is_inline = false;
    return bash_skip_options(&words, options, &is_inline) > 0;
}

static bool check_text(const Search *search, const TreeFile *file, const char *text,
                       BashOptions options) {
    SCOPED_POOL(local);
    BashScript script;
    BashFault fault;
    /* It may be for another shell, whose syntax is not known here. */
    if (!bash_parse(local, text, &script, &fault))
        return true;
    if (bash_has_command(&script, &fault) && bash_keeps_failures(local, &script, options, &fault))
        return true;
    size_t line = 1;
    for (size_t at = 0; at < fault.span.start; at++)
        line += text[at] == '\n';
    error_set(search->reader->error, "%s/%s:%zu: %s %s", search->folder->tree->path, file->path,
              line, bash_quote(local, text, fault.span), fault.why);
    return FAIL_ADVISING(search->reader->error, "%s", fault.cure);
}

static bool check_command(const Search *search, const Strings *words, bool in_folder) {
    SCOPED_POOL(local);
    BashOptions options = {.is_file = true, .has_report = search->check->report != CASES_NONE};
    bool is_inline = false;
    const bool names_shell = bash_is_shell(words->items[0]);
    const size_t place = names_shell ? bash_skip_options(words, &options, &is_inline) : 0;
    const bool is_from_path = !names_shell && !strchr(words->items[0], '/');
    if (is_inline || is_from_path || place >= words->count)
        return true;
    const TreeFile *file = file_named(search, words->items[place], in_folder);
    if (!file)
        return true;

    /* A file is checked once for each way in which it is run. */
    const char *key = pool_printf(local, "%d%d%d%s", names_shell, options.errexit,
                                  options.has_report, file->path);
    if (!map_add(search->reader->pool, search->done, key))
        return true;

    Buf text;
    if (!tree_load(local, search->folder->tree, file, &text, search->reader->error))
        return false;
    if (!names_shell && !is_for_shell(&text, &options))
        return true;
    return check_text(search, file, text.data, options);
}

/* Checks the files that the script runs at its top level, since its status plainly depends on
 * those. */
static bool check_tree(const Search *search, const BashCommand *tree, bool *in_folder) {
    SCOPED_POOL(local);
    if (tree->kind == BASH_LIST || tree->kind == BASH_CHAIN)
        EACH (part, tree->parts)
            if (!check_tree(search, *part, in_folder))
                return false;
    if (bash_is_among(bash_name(tree), "cd pushd"))
        *in_folder = false;
    Strings words = {0};
    EACH (word, tree->words)
        if (words.count > 0 || !same(word->text, "exec"))
            VEC_PUSH(local, &words, word->text);
    if (tree->kind != BASH_SIMPLE || words.count == 0)
        return true;
    return check_command(search, &words, *in_folder);
}

bool script_check_files(const Reader *reader, const Folder *folder, const Check *check, Map *done) {
    SCOPED_POOL(local);
    const Search search = {.reader = reader, .folder = folder, .check = check, .done = done};
    const char *text = command_script(&check->command);
    bool in_folder = !check->in_workspace;
    if (folder->files.count == 0)
        return true;
    if (!text)
        return check_command(&search, &check->command, in_folder);
    BashScript script;
    BashFault fault;
    if (!bash_parse(local, text, &script, &fault))
        return true;
    return check_tree(&search, script.root, &in_folder);
}
