#include "examiner/sandbox/split/call_check.h"

#include "base/file.h"
#include "base/path.h"
#include "examiner/sandbox/paths.h"
#include "examiner/sandbox/split/assertions.h"
#include "examiner/sandbox/split/shell_syntax.h"
#include "examiner/sandbox/split/syscall_watch.h"
#include "examiner/sandbox/split/test_commands.h"
#include "policy/script/commands.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define SOURCE_ENDINGS                                                                             \
    "sh bash bats py js mjs cjs jsx ts mts tsx pl t rb php lua tcl R jl java kt scala groovy c "   \
    "cc cpp cxx go rs cs swift hs ml ex exs erl zig"

/* Where and how one command of a call runs. */
typedef struct {
    CallCheck *calls;
    const char *folder; /* in which the program starts */
    const char *input;  /* NULL if it gets none from the check */
} Context;

static bool is_source_name(const char *path) {
    const char *dot = strrchr(path_name(path), '.');
    return dot && bash_is_among(dot + 1, SOURCE_ENDINGS);
}

static void count_as_shared(CallCheck *calls, const char *what) {
    if (!calls->shared)
        calls->shared = pool_printf(calls->pool,
                                    "the check's own code (%.200s) went to the workspace's "
                                    "cell, where the builder's code can read and alter it",
                                    what);
}

/* For code that a call takes across, as opposed to a file that is only put in the shared folder. */
static void note_sent_code(CallCheck *calls, const char *what) {
    calls->has_sent_code = true;
    count_as_shared(calls, what);
}

void call_check_note_file(CallCheck *calls, const char *path) {
    SCOPED_POOL(local);
    if (!path_within(path, CELL_SHARED))
        return;
    if (test_is_named(path) && is_source_name(path))
        count_as_shared(calls, path);
    (void)map_add(calls->pool, &calls->given, path);
    if (!is_source_name(path))
        return;
    for (; path_within(path, CELL_SHARED); path = path_parent(local, path))
        (void)map_add(calls->pool, &calls->with_code, path);
}

/* A script that runs in the workspace's cell may spell the shared folder by its variable. */
static const char *path_of(Pool *pool, const Context *context, const char *word) {
    static const char *const SPELLINGS[] = {"$WARRANT_SHARED", "${WARRANT_SHARED}"};
    for (size_t i = 0; i < LENGTH(SPELLINGS); i++)
        if (starts_with(word, SPELLINGS[i]))
            word = pool_printf(pool, CELL_SHARED "%s", word + strlen(SPELLINGS[i]));
    return path_normalize(pool, path_join(pool, context->folder, word));
}

static bool has_shebang(const CallCheck *calls, const char *path) {
    SCOPED_FD int fd = syscall_watch_open(calls->check_root, path, O_RDONLY | O_NONBLOCK);
    char start[2];
    if (fd < 0 || pread(fd, start, sizeof start, 0) != sizeof start)
        return false;
    return memcmp(start, "#!", sizeof start) == 0;
}

/* Whether the word names a file that the check has written to the shared folder. */
static bool is_given(const Context *context, const char *word) {
    SCOPED_POOL(local);
    return map_get(&context->calls->given, path_of(local, context, word)) != NULL;
}

static bool is_given_code(const Context *context, const char *word) {
    SCOPED_POOL(local);
    const char *path = path_of(local, context, word);
    /* A pattern stands for whatever its folder holds. */
    if (strchr(path_name(path), '*'))
        path = path_parent(local, path);
    if (map_get(&context->calls->with_code, path))
        return true;
    return is_given(context, word) && has_shebang(context->calls, path);
}

static bool is_standard_input(const char *word) {
    return bash_is_among(word, "- /dev/stdin /dev/fd/0");
}

/* For a program that is not the builder's, such as cp, a compiler or a test runner, source code is
 * no input: it is on its way to being run. */
static void note_tool(const Context *context, const ShellCommand *command, const Strings *words) {
    CallCheck *calls = context->calls;
    if (is_given_code(context, "."))
        note_sent_code(calls, context->folder);
    EACH (word, *words)
        if (is_given_code(context, *word))
            note_sent_code(calls, *word);
    if (!context->input)
        return;
    if (is_source_name(context->input))
        note_sent_code(calls, context->input);
    if (!program_is_among(words->items[0], "cat tee"))
        return;
    const Strings *targets = program_is_among(words->items[0], "tee") ? words : &command->outputs;
    EACH (target, *targets)
        if (is_source_name(*target))
            note_sent_code(calls, *target);
}

static bool may_load_given_code(const Context *context, const char *code) {
    if (context->calls->with_code.count == 0)
        return false;
    const bool names_shared_folder = strstr(code, CELL_SHARED) || strstr(code, "WARRANT_SHARED");
    return names_shared_folder || is_given_code(context, ".");
}

/* For code such as that of `python -c`. A few lines that only call the builder's code and print its
 * answer are no test: they leave the judging to the check. */
static void note_inline_code(const Context *context, const char *code) {
    if (assertions_in_code(code) || may_load_given_code(context, code))
        note_sent_code(context->calls, "the code in an argument");
}

static void note_module(const Context *context, const ShellCommand *command, const Strings *words,
                        const char *module) {
    SCOPED_POOL(local);
    if (is_given(context, pool_printf(local, "%s.py", module)))
        note_tool(context, command, words);
}

/* Looks for where an interpreter gets its code: an argument, a module, a file or standard input.
 * The words after that are the code's own input, and are not examined. */
static void note_interpreter(const Context *context, const ShellCommand *command,
                             const Strings *words) {
    const bool is_shell = bash_is_shell(words->items[0]);
    for (size_t i = 1; i < words->count; i++) {
        const char *word = words->items[i];
        const char *next = i + 1 < words->count ? words->items[i + 1] : "";
        if (is_standard_input(word) || (is_shell && same(word, "-s")))
            break;
        if (bash_is_among(word, "--version -version -V --help"))
            return;
        if (!is_shell && bash_is_among(word, "-c -e -p --eval --print")) {
            note_inline_code(context, next);
            return;
        }
        if (!is_shell && same(word, "-m")) {
            note_module(context, command, words, next);
            return;
        }
        if (is_given(context, word) || is_given_code(context, word))
            note_sent_code(context->calls, word);
        const bool has_value = bash_is_among(word, "-o -eo -euo -W -X -I -cp -classpath");
        if (has_value && is_given_code(context, next))
            note_sent_code(context->calls, next);
        if (has_value && !is_given(context, next))
            i++;
        /* The first operand is the script, except for the "run" of `deno run SCRIPT`. */
        if (*word != '-' && !same(word, "run"))
            return;
    }
    if (context->input)
        note_sent_code(context->calls, "the script on standard input");
}

static void note_test_run(const Context *context, const ShellCommand *command, const Strings *words,
                          const TestRun *run) {
    CallCheck *calls = context->calls;
    note_tool(context, command, words);
    if (!calls->shared)
        calls->shared = pool_printf(calls->pool,
                                    "%.200s ran tests in the workspace's cell, where the "
                                    "builder's code holds the assertions",
                                    run->name);
}

static void note_assertions(CallCheck *calls, const char *script) {
    const Assertions assertions = assertions_in_shell(script);
    if (assertions == ASSERTS_AN_ANSWER)
        calls->would_tell_answer = true;
    else if (assertions == ASSERTS)
        count_as_shared(calls, "the script in an argument");
}

static void note_variables(const Context *context, const Strings *variables) {
    SCOPED_POOL(local);
    EACH (variable, *variables) {
        const char *value = strstr(*variable, "PATH=");
        const Strings folders = strings_split(local, value ? value + strlen("PATH=") : "", ':');
        EACH (folder, folders)
            if (is_given_code(context, *folder))
                note_sent_code(context->calls, *variable);
    }
}

static void note_command(const Context *context, const ShellCommand *command);

static void note_script(const Context *outer, const char *text) { // NOLINT(misc-no-recursion)
    SCOPED_POOL(local);
    const ShellScript script = shell_parse(local, text);
    const char *folder = outer->folder;
    note_assertions(outer->calls, text);
    EACH (command, script.commands) {
        Context context = {.calls = outer->calls, .folder = folder};
        if (!command->follows_a_pipe)
            context.input = outer->input;
        EACH (input, command->inputs)
            context.input = is_given(&context, *input) ? *input : NULL;
        if (command->words.count == 2 && same(command->words.items[0], "cd"))
            folder = path_of(local, &context, command->words.items[1]);
        else
            note_command(&context, command);
    }
}

/* Each script is shorter than the one that quotes it, so the recursion ends. */
static void note_command(const Context *context, // NOLINT(misc-no-recursion)
                         const ShellCommand *command) {
    SCOPED_POOL(local);
    Strings variables = {0};
    const Strings words = shell_unwrap(local, &command->words, &variables);
    note_variables(context, &command->variables);
    note_variables(context, &variables);
    if (command->words.count == 0)
        return;

    /* The wrappers hide which program runs, so assume one that runs its arguments. */
    if (words.count == 0) {
        note_tool(context, command, &command->words);
        return;
    }
    const char *program = words.items[0];
    const bool is_builders =
        strchr(program, '/') && !starts_with(program, "/usr/") && !starts_with(program, "/bin/");
    const char *script = shell_inline_script(&words);
    TestRun run;
    if (script)
        note_script(context, script);
    else if (test_run_of(&words, &run))
        note_test_run(context, command, &words, &run);
    else if (program_is_interpreter(program))
        note_interpreter(context, command, &words);
    else if (!is_builders)
        note_tool(context, command, &words);
}

bool call_check_take_call(CallCheck *calls, const StandinCall *call, Error *error) {
    const bool is_common =
        path_within(call->folder, CELL_WORKSPACE) || path_within(call->folder, CELL_SHARED);
    const bool has_input = *call->input != '\0' && !starts_with(call->input, "/dev/");
    const Context context = {.calls = calls,
                             .folder = is_common ? call->folder : CELL_WORKSPACE,
                             .input = has_input ? call->input : NULL};
    note_command(&context, &(ShellCommand){.variables = call->variables, .words = call->words});
    if (!calls->would_tell_answer)
        return true;
    return FAIL(error,
                "the check gave a shell in the workspace's cell a script that runs the builder's "
                "code and compares. That code could read the expected answer from the shell's "
                "command line, so the script was not started.\n"
                "Compare in the check itself, as in `test \"$(warrant-run ./app)\" = 42`, or write "
                "\"isolation: shared\".");
}
