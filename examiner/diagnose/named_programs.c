#include "examiner/diagnose/named_programs.h"

#include "base/path.h"
#include "examiner/sandbox/paths.h"
#include "examiner/sandbox/split/shell_syntax.h"
#include "policy/script/commands.h"
#include "policy/script/exit_status.h"
#include "policy/script/lint_files.h"

#include <string.h>

enum { DEEPEST_SCRIPT = 8 };

#define PLAIN_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+./"

typedef struct {
    Pool *pool;
    const View *files;
    Programs found;
    Map named;
    Map needed;
    Map scripts; /* those that have been read */
} Search;

/* What holds for a command because of the scripts around it. */
typedef struct {
    const Map *optional; /* the names that its script defines or tests for */
    bool is_needed;
    bool in_check_folder;
    bool has_own_lookup; /* it sets PATH or the like, so its names may mean anything */
    size_t depth;
} Scope;

static void add_command(Search *search, Scope scope, const Strings *command);

static bool is_optional(const Scope *scope, const char *name) {
    return scope->optional && map_get(scope->optional, name);
}

/* Whether a word names a program that must be installed beforehand. A relative path does not, and
 * nor does a path in a folder that a run can write to: the run may create those. */
static bool is_installed_name(const char *word) {
    if (*word == '\0' || word[strspn(word, PLAIN_CHARACTERS)] != '\0')
        return false;
    if (*word != '/')
        return !strchr(word, '/') && !shell_is_builtin(word);

    const bool is_writable = starts_with(word, CELL_OWN "/") || strstr(word, "/tmp/");
    const bool is_kernel_file = starts_with(word, "/dev/") || starts_with(word, "/proc/");
    return !is_writable && !is_kernel_file;
}

static void add_program(Search *search, const Scope *scope, const char *word) {
    if (scope->has_own_lookup || !is_installed_name(word) || is_optional(scope, word))
        return;

    if (map_add(search->pool, &search->named, word))
        VEC_PUSH(search->pool, &search->found.named, word);
    if (!scope->is_needed)
        return;
    if (map_add(search->pool, &search->needed, word))
        VEC_PUSH(search->pool, &search->found.needed, word);
}

static bool sets_path(const Strings *words) {
    EACH (word, *words)
        if (starts_with(*word, "PATH=") || starts_with(*word, "PATH+="))
            return true;
    return false;
}

static bool changes_lookup(const ShellCommand *command) {
    if (sets_path(&command->variables) || sets_path(&command->words))
        return true;
    return command->words.count > 0 &&
           bash_is_among(command->words.items[0], ". source eval alias enable");
}

static bool tests_for_programs(const Strings *words) {
    if (words->count < 2)
        return false;
    const char *program = words->items[0];
    if (same(program, "command"))
        return *words->items[1] == '-';
    if (bash_is_among(program, "test ["))
        return strings_has(words, "-x");
    return bash_is_among(program, "which type hash");
}

/* Whether `command` is another program to try if the one before it fails. That is so in
 * `sha256sum f || shasum f`, but not in `jq . f || exit 1`. `command` may point just past the
 * script's last command. */
static bool is_alternative(const ShellScript *script, const ShellCommand *command) {
    const bool is_past_end = command == script->commands.items + script->commands.count;
    if (is_past_end || !command->is_fallback || command->words.count == 0)
        return false;
    const char *program = command->words.items[0];
    return !shell_is_builtin(program) && !strings_has(&script->functions, program);
}

/* Whether the script can do without the command, as in `ccache -s || true`. It cannot if the output
 * is kept, since it would then go on with empty output. */
static bool is_dispensable(const ShellCommand *command) {
    EACH (output, command->outputs)
        if (!starts_with(*output, "/dev/") && !bash_is_among(*output, "1 2"))
            return false;
    return command->may_fail && !command->is_substituted;
}

/* Whether the command runs on every path through the script. `called` has the first words of the
 * commands that are known to do so. */
static bool is_reached(const ShellScript *script, const ShellCommand *command, const Map *called) {
    if (command->is_in_branch || command->is_fallback || is_alternative(script, command + 1))
        return false;
    return !command->function || map_get(called, command->function);
}

/* Goes backwards, since a function is usually defined before the commands that call it. */
static Map find_called(Pool *pool, const ShellScript *script) {
    Map called = {0};
    for (size_t left = script->commands.count; left > 0; left--) {
        const ShellCommand *command = &script->commands.items[left - 1];
        if (command->words.count > 0 && is_reached(script, command, &called))
            (void)map_add(pool, &called, command->words.items[0]);
    }
    return called;
}

static void add_script(Search *search, Scope scope, const char *text) { // NOLINT(misc-no-recursion)
    const ShellScript script = shell_parse(search->pool, text);
    const Map called = find_called(search->pool, &script);
    Map optional = {0};
    EACH (function, script.functions)
        (void)map_add(search->pool, &optional, *function);

    /* What any command does to PATH or the working folder is taken to hold for the whole script. */
    EACH (command, script.commands) {
        scope.has_own_lookup |= changes_lookup(command);
        if (command->words.count > 0 && bash_is_among(command->words.items[0], "cd pushd"))
            scope.in_check_folder = false;
        if (!tests_for_programs(&command->words))
            continue;
        EACH (word, command->words)
            (void)map_add(search->pool, &optional, *word);
    }

    EACH (command, script.commands) {
        const bool is_needed =
            scope.is_needed && !is_dispensable(command) && is_reached(&script, command, &called);
        const Scope own = {.optional = &optional,
                           .is_needed = is_needed,
                           .in_check_folder = scope.in_check_folder,
                           .has_own_lookup = scope.has_own_lookup,
                           .depth = scope.depth + 1};
        add_command(search, own, &command->words);
    }
}

/* Reads the file of the check that `word` names. False if it names none, or one that was read
 * before. */
static bool read_own_file(Search *search, const Scope *scope, const char *word, OwnScript *script) {
    const char *path = script_own_path(search->pool, word, scope->in_check_folder);
    if (!path || !search->files)
        return false;
    const bool is_new = map_add(search->pool, &search->scripts, path);
    if (!is_new)
        return false;
    EACH_FILE (file, search->files) {
        if (!same((*file)->file->path, path))
            continue;
        Buf text = buf_new(search->pool);
        Error changed; /* staging the file reports that */
        if (!script_can_read((*file)->file))
            return false;
        if (!folder_read(*file, sink_into(&text), &changed))
            return false;
        *script = (OwnScript){.path = path,
                              .text = text.data,
                              .is_executable = (*file)->file->kind == FILE_EXECUTABLE};
        return strlen(text.data) == text.size;
    }
    return false;
}

static void add_own_script(Search *search, Scope scope, // NOLINT(misc-no-recursion)
                           OwnScript script) {
    VEC_PUSH(search->pool, &search->found.scripts, script);
    add_script(search, scope, script.text);
}

/* Adds a file of the check that is run directly. A file with no #! line is run by a shell. */
static void add_executable(Search *search, Scope scope, // NOLINT(misc-no-recursion)
                           OwnScript script) {
    const char *text = script.text;
    /* A file that is not executable may be no script at all. The error from starting it then says
     * more than a missing program would. */
    scope.is_needed &= script.is_executable;
    if (starts_with(text, "#!")) {
        const char *line = pool_copy(search->pool, text + 2, strcspn(text + 2, "\r\n"));
        const Strings all = strings_split(search->pool, line, ' ');
        const Strings words = shell_unwrap(search->pool, &all, &(Strings){0});
        if (words.count == 0)
            return;
        add_program(search, &scope, words.items[0]);
        if (!bash_is_shell(words.items[0]))
            return;
    }
    add_own_script(search, scope, script);
}

/* The file that the command has a shell run or source, or "". */
static const char *file_for_shell(const Strings *words) {
    size_t place = 0;
    if (bash_is_among(words->items[0], ". source"))
        place = 1;
    else if (bash_is_shell(words->items[0]))
        place = bash_skip_options(words, &(BashOptions){0}, &(bool){false});
    return place > 0 && place < words->count ? words->items[place] : "";
}

static void add_command(Search *search, Scope scope, // NOLINT(misc-no-recursion): bounded
                        const Strings *command) {
    const Strings words = shell_unwrap(search->pool, command, &(Strings){0});
    if (words.count == 0 || scope.depth > DEEPEST_SCRIPT)
        return;
    scope.has_own_lookup |= sets_path(command);
    const char *program = words.items[0];
    const char *text = shell_inline_script(&words);
    OwnScript script;
    if (text) {
        add_script(search, scope, text);
    } else if (read_own_file(search, &scope, file_for_shell(&words), &script)) {
        add_own_script(search, scope, script);
    } else {
        add_program(search, &scope, program);
        if (strchr(program, '/') && read_own_file(search, &scope, program, &script))
            add_executable(search, scope, script);
    }
}

Programs programs_of(Pool *pool, const Strings *command, const View *files, bool in_workspace) {
    Search search = {.pool = pool, .files = files};
    add_command(&search, (Scope){.is_needed = true, .in_check_folder = !in_workspace}, command);
    return search.found;
}
