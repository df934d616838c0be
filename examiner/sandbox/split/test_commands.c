#include "examiner/sandbox/split/test_commands.h"

#include "base/path.h"
#include "policy/script/commands.h"

#include <fnmatch.h>
#include <string.h>

#define INTERPRETERS                                                                               \
    "sh bash dash ash ksh zsh . source python pypy node nodejs deno bun tsx ts-node perl ruby "    \
    "php lua luajit tclsh Rscript julia java groovy elixir escript runghc ocaml pwsh"
/* These start the program that follows them, some after one of LAUNCHING_WORDS. */
#define LAUNCHERS "npx bunx uv uvx pipx poetry pipenv pdm hatch bundle coverage npm pnpm yarn"
#define LAUNCHING_WORDS "run exec dlx x"

#define PYTHON_TESTS "test*.py *_test.py conftest.py"
#define SCRIPT_TESTS "*.test.* *.spec.* *_test.[jt]s test.*js test[-_]*.*js"
#define JAVA_TESTS "*Test.java *Tests.java *Test.kt"
#define OTHER_TESTS "*_test.go *_spec.rb *_test.rb *_test.exs *Test.php *.bats *.t"
#define ALL_TESTS PYTHON_TESTS " " SCRIPT_TESTS " " JAVA_TESTS " " OTHER_TESTS

typedef struct {
    const char *programs;
    const char *commands; /* subcommands, of which one must be among the arguments; or NULL */
    const char *patterns;
    bool runs_a_recipe;
} Runner;

static const Runner RUNNERS[] = {
    {"pytest py.test pytest- unittest nose nosetests doctest", NULL, PYTHON_TESTS, false},
    {"tox nox", NULL, PYTHON_TESTS, true},
    {"jest jest.js vitest vitest.mjs mocha mocha.js ava jasmine", NULL, SCRIPT_TESTS, false},
    {"node nodejs tsx", "--test", SCRIPT_TESTS, false},
    {"deno bun playwright", "test", SCRIPT_TESTS, false},
    {"npm pnpm yarn", "test t", SCRIPT_TESTS, true},
    {"go", "test", "*_test.go", false},
    {"gotestsum", NULL, "*_test.go", false},
    {"cargo", "test t nextest", "test*.rs *_test.rs", false},
    {"mvn mvnw gradle gradlew sbt", "test verify check", JAVA_TESTS, false},
    {"dotnet", "test", "*Test.cs *Tests.cs", false},
    {"mix", "test", "*_test.exs", false},
    {"rspec", NULL, "*_spec.rb", false},
    {"phpunit", NULL, "*Test.php", false},
    {"bats", NULL, "*.bats", false},
    {"prove", NULL, "*.t", false},
    {"ctest", NULL, "CTestTestfile.cmake", false},
    {"make gmake ninja meson rake just", "test tests check", ALL_TESTS, true},
};

/* A version at the end of the name is ignored, so python3.12 counts as python. */
bool program_is_among(const char *program, const char *list) {
    SCOPED_POOL(local);
    const char *name = path_name(program);
    size_t length = strlen(name);
    while (length > 1 && strchr("0123456789.", name[length - 1]))
        length--;
    return bash_is_among(pool_copy(local, name, length), list);
}

bool program_is_interpreter(const char *program) {
    return program_is_among(program, INTERPRETERS);
}

static bool matches_any(const char *patterns, const char *path) {
    SCOPED_POOL(local);
    const Strings list = strings_split(local, patterns, ' ');
    EACH (pattern, list)
        if (fnmatch(*pattern, path_name(path), 0) == 0)
            return true;
    return false;
}

bool test_is_named(const char *path) {
    return matches_any(ALL_TESTS, path);
}

bool test_run_takes(const TestRun *run, const char *path) {
    return matches_any(run->patterns, path);
}

static Strings words_after(const Strings *words, size_t place) {
    return (Strings){.items = words->items + place + 1, .count = words->count - place - 1};
}

/* Finds the runner's subcommand, and leaves in `arguments` the words after it. The search ends at
 * the first operand: in `node app.js --test` and `go run . test`, the last word belongs to the
 * builder's program. Only a build tool takes several goals, as in `make all test`. */
static bool find_command(const Runner *runner, Strings *arguments) {
    const bool takes_goals = bash_is_among("check", runner->commands);
    for (size_t i = 0; i < arguments->count; i++) {
        const char *word = arguments->items[i];
        if (bash_is_among(word, runner->commands)) {
            *arguments = words_after(arguments, i);
            return true;
        }
        const bool is_option = *word == '-' || *word == '+';
        const bool runs_a_script = runner->runs_a_recipe && same(word, "run");
        if (!takes_goals && !is_option && !runs_a_script)
            return false;
    }
    return false;
}

static bool is_runner(const char *program, Strings arguments, TestRun *run) {
    for (const Runner *runner = RUNNERS; runner < RUNNERS + LENGTH(RUNNERS); runner++) {
        if (!program_is_among(program, runner->programs))
            continue;
        if (runner->commands && !find_command(runner, &arguments))
            return false;
        *run = (TestRun){.name = path_name(program),
                         .patterns = runner->patterns,
                         .runs_a_recipe = runner->runs_a_recipe,
                         .arguments = arguments};
        return true;
    }
    return false;
}

bool test_run_of(const Strings *words, TestRun *run) {
    if (strings_has(words, "--version") || strings_has(words, "--help"))
        return false;
    for (size_t i = 0; i < words->count; i++) {
        const char *word = words->items[i];
        const bool is_joined_module = i > 0 && starts_with(word, "-m");
        const char *program = is_joined_module ? word + strlen("-m") : word;
        if (is_runner(program, words_after(words, i), run))
            return true;
        if (program_is_interpreter(word) || program_is_among(word, LAUNCHERS))
            continue;
        /* Anything else is the program itself, or its code, and the rest is its input. */
        const bool is_option = *word == '-' && !bash_is_among(word, "- -c -e -p --eval --print");
        const bool leads_to_program = is_option || bash_is_among(word, LAUNCHING_WORDS);
        if (i == 0 || !leads_to_program)
            return false;
        /* These options take a value. */
        if (bash_is_among(word, "-W -X --with --import --require"))
            i++;
    }
    return false;
}

void test_commands_add_cases(Buf *script) {
    SCOPED_POOL(local);
    for (const Runner *runner = RUNNERS; runner < RUNNERS + LENGTH(RUNNERS); runner++) {
        const Strings programs = strings_split(local, runner->programs, ' ');
        const Strings commands =
            strings_split(local, runner->commands ? runner->commands : "*", ' ');
        Strings arms = {0};
        EACH (program, programs)
            EACH (command, commands)
                VEC_PUSH(local, &arms, pool_printf(local, "'%s '%s", *program, *command));
        buf_printf(script, "%s) patterns='%s' ;;\n", strings_join(local, &arms, " | "),
                   runner->patterns);
    }
}
