#include "examiner/programs.h"

#include "base/path.h"
#include "examiner/sandbox/layout.h"
#include "examiner/sandbox/shell_syntax.h"

#include <string.h>

enum { DEEPEST_SCRIPT = 8 };

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./"

typedef struct {
    Pool *pool;
    const View *files;
    Programs found;
    Index named;
    Index needed;
    Index scripts; /* those that have been read */
} Search;

/* What holds for a command because of the scripts around it. */
typedef struct {
    const Index *optional; /* the names that its script defines or tests for */
    bool is_needed;
    bool in_check_folder;
    size_t depth;
} Scope;

static void add_command(Search *search, Scope scope, const Strings *command);

static bool is_optional(const Scope *scope, const char *name) {
    return scope->optional && index_get(scope->optional, name);
}

/* A relative path, and one in a folder that a run writes to, may be made before it is used. */
static bool is_installed_name(const char *word) {
    if (*word == '\0' || word[strspn(word, PLAIN_CHARACTERS)] != '\0')
        return false;
    if (*word != '/')
        return !strchr(word, '/') && !shell_is_builtin(word);
    return !starts_with(word, CELL_OWN "/") && !strstr(word, "/tmp/") &&
           !starts_with(word, "/dev/") && !starts_with(word, "/proc/");
}

static void add_program(Search *search, const Scope *scope, const char *word) {
    if (!is_installed_name(word) || is_optional(scope, word))
        return;
    if (index_add(search->pool, &search->named, word))
        VEC_PUSH(search->pool, &search->found.named, word);
    if (scope->is_needed && index_add(search->pool, &search->needed, word))
        VEC_PUSH(search->pool, &search->found.needed, word);
}

static bool sets_path(const Strings *words) {
    EACH (word, *words)
        if (starts_with(*word, "PATH=") || starts_with(*word, "PATH+="))
            return true;
    return false;
}

static bool changes_lookup(const ShellCommand *command) {
    return sets_path(&command->variables) || sets_path(&command->words) ||
           (command->words.count > 0 &&
            shell_word_among(command->words.items[0], ". source eval alias enable"));
}

static bool tests_for_programs(const Strings *words) {
    if (words->count < 2)
        return false;
    return shell_word_among(words->items[0], "which type hash") ||
           (same(words->items[0], "command") && *words->items[1] == '-') ||
           (shell_word_among(words->items[0], "test [") && strings_has(words, "-x"));
}

/* As in `sha256sum f || shasum f`, and not as in `jq . f || exit 1`. */
static bool is_alternative(const ShellScript *script, const ShellCommand *command) {
    if (command == script->commands.items + script->commands.count || !command->is_fallback ||
        command->words.count == 0)
        return false;
    const char *program = command->words.items[0];
    return !shell_is_builtin(program) && !strings_has(&script->functions, program);
}

/* `called` has the first words of the commands that are known to be reached. */
static bool is_reached(const ShellScript *script, const ShellCommand *command,
                       const Index *called) {
    if (command->is_in_branch || command->is_fallback || is_alternative(script, command + 1))
        return false;
    return !command->function || index_get(called, command->function);
}

/* From the end, since a function is mostly defined before those that call it. */
static Index find_called(Pool *pool, const ShellScript *script) {
    Index called = {0};
    for (size_t i = script->commands.count; i-- > 0;) {
        const ShellCommand *command = &script->commands.items[i];
        if (command->words.count > 0 && is_reached(script, command, &called))
            (void)index_add(pool, &called, command->words.items[0]);
    }
    return called;
}

static void add_script(Search *search, Scope scope, const char *text) { // NOLINT(misc-no-recursion)
    const ShellScript script = shell_parse(search->pool, text);
    const Index called = find_called(search->pool, &script);
    Index optional = {0};
    EACH (function, script.functions)
        (void)index_add(search->pool, &optional, *function);
    EACH (command, script.commands) {
        if (changes_lookup(command))
            return;
        if (command->words.count > 0 && shell_word_among(command->words.items[0], "cd pushd"))
            scope.in_check_folder = false;
        if (!tests_for_programs(&command->words))
            continue;
        EACH (word, command->words)
            (void)index_add(search->pool, &optional, *word);
    }
    EACH (command, script.commands) {
        const bool is_needed = scope.is_needed && is_reached(&script, command, &called);
        const Scope own = {&optional, is_needed, scope.in_check_folder, scope.depth + 1};
        add_command(search, own, &command->words);
    }
}

/* The text of the check's file that a word names; NULL if it names none, or one read before. */
static const char *read_own_file(Search *search, const Scope *scope, const char *word) {
    static const char *const TOPS[] = {"$WARRANT_CHECK_DIR/", "${WARRANT_CHECK_DIR}/",
                                       CELL_CHECK "/"};
    const char *path = scope->in_check_folder ? word : NULL;
    for (size_t i = 0; i < LENGTH(TOPS); i++)
        if (starts_with(word, TOPS[i]))
            path = word + strlen(TOPS[i]);
    if (path && starts_with(path, "./"))
        path += strlen("./");
    if (!path || !search->files || !index_add(search->pool, &search->scripts, path))
        return NULL;
    EACH_FILE (file, search->files) {
        if (!same((*file)->file->path, path))
            continue;
        Buf text = buf_new(search->pool);
        Error changed; /* staging the file reports that */
        const bool is_small = (*file)->file->kind != FILE_LINK && (*file)->file->size <= MIB;
        return is_small && folder_read(*file, sink_into(&text), &changed) ? text.data : NULL;
    }
    return NULL;
}

static void add_executable(Search *search, Scope scope, // NOLINT(misc-no-recursion)
                           const char *text) {
    if (!starts_with(text, "#!"))
        return;
    const char *line = pool_copy(search->pool, text + 2, strcspn(text + 2, "\r\n"));
    const Strings all = strings_split(search->pool, line, ' ');
    const Strings words = shell_unwrap(search->pool, &all, &(Strings){0});
    if (words.count == 0)
        return;
    add_program(search, &scope, words.items[0]);
    if (shell_is_named(words.items[0]))
        add_script(search, scope, text);
}

static const char *first_operand(const Strings *words) {
    for (size_t i = 1; i < words->count; i++)
        if (*words->items[i] != '-')
            return words->items[i];
    return "";
}

static void add_command(Search *search, Scope scope, // NOLINT(misc-no-recursion): bounded
                        const Strings *command) {
    const Strings words = shell_unwrap(search->pool, command, &(Strings){0});
    if (words.count == 0 || scope.depth > DEEPEST_SCRIPT || sets_path(command))
        return;
    const char *program = words.items[0];
    const char *text = shell_inline_script(&words);
    if (!text && shell_is_named(program))
        text = read_own_file(search, &scope, first_operand(&words));
    if (text) {
        add_script(search, scope, text);
        return;
    }
    add_program(search, &scope, program);
    text = strchr(program, '/') ? read_own_file(search, &scope, program) : NULL;
    if (text)
        add_executable(search, scope, text);
}

Programs programs_of(Pool *pool, const Strings *command, const View *files, bool in_workspace) {
    Search search = {.pool = pool, .files = files};
    add_command(&search, (Scope){.is_needed = true, .in_check_folder = !in_workspace}, command);
    return search.found;
}
