/* Telling a test that crosses to the workspace's cell from input that does. */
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

typedef struct {
    Handover *handover;
    const char *folder; /* in which the program starts */
    const char *input;  /* NULL if it gets none from the check */
} Context;

static bool is_source_name(const char *path) {
    const char *dot = strrchr(path_name(path), '.');
    return dot && bash_is_among(dot + 1, SOURCE_ENDINGS);
}

static void note_crossing(Handover *handover, const char *what) {
    if (!handover->shared)
        handover->shared = pool_printf(handover->pool,
                                       "the check's own code (%.200s) went to the workspace's "
                                       "cell, where the builder's code can read and alter it",
                                       what);
}

/* For code that a call takes across. */
static void count_as_shared(Handover *handover, const char *what) {
    handover->has_sent_code = true;
    note_crossing(handover, what);
}

void handover_note_file(Handover *handover, const char *path) {
    SCOPED_POOL(local);
    if (!path_within(path, CELL_SHARED))
        return;
    if (test_is_named(path) && is_source_name(path))
        note_crossing(handover, path);
    (void)map_add(handover->pool, &handover->given, path);
    if (!is_source_name(path))
        return;
    for (; path_within(path, CELL_SHARED); path = path_parent(local, path))
        (void)map_add(handover->pool, &handover->with_code, path);
}

/* A script that runs in the workspace's cell may spell the shared folder by its variable. */
static const char *path_of(Pool *pool, const Context *context, const char *word) {
    static const char *const SPELLINGS[] = {"$WARRANT_SHARED", "${WARRANT_SHARED}"};
    for (size_t i = 0; i < LENGTH(SPELLINGS); i++)
        if (starts_with(word, SPELLINGS[i]))
            word = pool_printf(pool, CELL_SHARED "%s", word + strlen(SPELLINGS[i]));
    return path_normalize(pool, path_join(pool, context->folder, word));
}

static bool has_shebang(const Handover *handover, const char *path) {
    SCOPED_FD int fd = watch_open(handover->check_root, path, O_RDONLY | O_NONBLOCK);
    char start[2];
    return fd >= 0 && pread(fd, start, sizeof start, 0) == sizeof start &&
           memcmp(start, "#!", sizeof start) == 0;
}

static bool is_given(const Context *context, const char *word) {
    SCOPED_POOL(local);
    return map_get(&context->handover->given, path_of(local, context, word)) != NULL;
}

static bool is_given_code(const Context *context, const char *word) {
    SCOPED_POOL(local);
    const char *path = path_of(local, context, word);
    /* A pattern stands for whatever its folder holds. */
    if (strchr(path_name(path), '*'))
        path = path_parent(local, path);
    return map_get(&context->handover->with_code, path) ||
           (is_given(context, word) && has_shebang(context->handover, path));
}

static bool is_standard_input(const char *word) {
    return bash_is_among(word, "- /dev/stdin /dev/fd/0");
}

/* For a program that is not the builder's, such as cp, a compiler or a test runner, source code is
 * no input: it is on its way to being run. */
static void note_tool(const Context *context, const ShellCommand *command, const Strings *words) {
    Handover *handover = context->handover;
    if (is_given_code(context, "."))
        count_as_shared(handover, context->folder);
    EACH (word, *words)
        if (is_given_code(context, *word))
            count_as_shared(handover, *word);
    if (!context->input)
        return;
    if (is_source_name(context->input))
        count_as_shared(handover, context->input);
    if (!program_is_among(words->items[0], "cat tee"))
        return;
    const Strings *targets = program_is_among(words->items[0], "tee") ? words : &command->outputs;
    EACH (target, *targets)
        if (is_source_name(*target))
            count_as_shared(handover, *target);
}

/* A few lines that call the code and print its answer leave the judging to the check. */
static void note_inline_code(const Context *context, const char *code) {
    const bool reads_given_code = context->handover->with_code.count > 0 &&
                                  (strstr(code, CELL_SHARED) || strstr(code, "WARRANT_SHARED") ||
                                   is_given_code(context, "."));
    if (assertions_in_code(code) || reads_given_code)
        count_as_shared(context->handover, "the code in an argument");
}

static void note_module(const Context *context, const ShellCommand *command, const Strings *words,
                        const char *module) {
    SCOPED_POOL(local);
    if (is_given(context, pool_printf(local, "%s.py", module)))
        note_tool(context, command, words);
}

/* What follows the builder's own script is that script's input. */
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
            count_as_shared(context->handover, word);
        const bool has_value = bash_is_among(word, "-o -eo -euo -W -X -I -cp -classpath");
        if (has_value && is_given_code(context, next))
            count_as_shared(context->handover, next);
        i += has_value && !is_given(context, next);
        if (*word != '-' && !same(word, "run"))
            return;
    }
    if (context->input)
        count_as_shared(context->handover, "the script on standard input");
}

static void note_test_run(const Context *context, const ShellCommand *command, const Strings *words,
                          const TestRun *run) {
    Handover *handover = context->handover;
    note_tool(context, command, words);
    if (!handover->shared)
        handover->shared = pool_printf(handover->pool,
                                       "%.200s ran tests in the workspace's cell, where the "
                                       "builder's code holds the assertions",
                                       run->name);
}

static void note_assertions(Handover *handover, const char *script) {
    const Assertions assertions = assertions_in_shell(script);
    if (assertions == ASSERTS_AN_ANSWER)
        handover->would_tell_answer = true;
    else if (assertions == ASSERTS)
        note_crossing(handover, "the script in an argument");
}

static void note_variables(const Context *context, const Strings *variables) {
    SCOPED_POOL(local);
    EACH (variable, *variables) {
        const char *value = strstr(*variable, "PATH=");
        const Strings folders = strings_split(local, value ? value + strlen("PATH=") : "", ':');
        EACH (folder, folders)
            if (is_given_code(context, *folder))
                count_as_shared(context->handover, *variable);
    }
}

static void note_command(const Context *context, const ShellCommand *command);

static void note_script(const Context *outer, const char *text) { // NOLINT(misc-no-recursion)
    SCOPED_POOL(local);
    const ShellScript script = shell_parse(local, text);
    const char *folder = outer->folder;
    note_assertions(outer->handover, text);
    EACH (command, script.commands) {
        Context context = {outer->handover, folder, command->follows_a_pipe ? NULL : outer->input};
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
    if (words.count == 0) {
        note_tool(context, command, &command->words);
        return;
    }
    const char *program = words.items[0];
    const bool is_builders =
        strchr(program, '/') && !starts_with(program, "/usr/") && !starts_with(program, "/bin/");
    TestRun run;
    if (shell_inline_script(&words))
        note_script(context, shell_inline_script(&words));
    else if (test_run_of(&words, &run))
        note_test_run(context, command, &words, &run);
    else if (program_is_interpreter(program))
        note_interpreter(context, command, &words);
    else if (!is_builders)
        note_tool(context, command, &words);
}

bool handover_take_call(Handover *handover, const HandoverCall *call, Error *error) {
    const bool is_common =
        path_within(call->folder, CELL_WORKSPACE) || path_within(call->folder, CELL_SHARED);
    const bool has_input = *call->input != '\0' && !starts_with(call->input, "/dev/");
    const Context context = {handover, is_common ? call->folder : CELL_WORKSPACE,
                             has_input ? call->input : NULL};
    note_command(&context, &(ShellCommand){.variables = call->variables, .words = call->words});
    if (!handover->would_tell_answer)
        return true;
    return FAIL(error,
                "the check gave a shell in the workspace's cell a script that runs the builder's "
                "code and compares. That code could read the expected answer from the shell's "
                "command line, so the script was not started.\n"
                "Compare in the check itself, as in `test \"$(warrant-run ./app)\" = 42`, or write "
                "\"isolation: shared\".");
}
