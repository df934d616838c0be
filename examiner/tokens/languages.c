#include "examiner/tokens/languages.h"

#include "base/path.h"

#include <string.h>

#define PLAIN(mark) .open = (mark), .close = (mark)
#define LONG(mark) PLAIN(mark), .is_long = true
#define RAW(start, end) .open = (start), .close = (end), .is_raw = true, .is_long = true
#define TRIPLE "\"\"\""

static const Quote C_QUOTES[] = {
    {RAW("R\"", "\""), .fence = FENCE_NAME}, {PLAIN("\"")}, {PLAIN("'")}, {0}};
static const Quote JAVA_QUOTES[] = {{LONG(TRIPLE)}, {PLAIN("\"")}, {PLAIN("'")}, {0}};
static const Quote SCRIPT_QUOTES[] = {{LONG("`"), .hole = "${"}, {PLAIN("\"")}, {PLAIN("'")}, {0}};
static const Quote GO_QUOTES[] = {{RAW("`", "`")}, {PLAIN("\"")}, {PLAIN("'")}, {0}};
static const Quote RUST_QUOTES[] = {
    {RAW("r", "\""), .fence = FENCE_HASHES}, {LONG("\"")}, {PLAIN("'")}, {0}};
static const Quote SHARP_QUOTES[] = {{RAW(TRIPLE, TRIPLE), .fence = FENCE_QUOTES},
                                     {RAW("$" TRIPLE, TRIPLE), .fence = FENCE_QUOTES},
                                     {RAW("$@\"", "\""), .hole = "{"},
                                     {RAW("@$\"", "\""), .hole = "{"},
                                     {RAW("@\"", "\"")},
                                     {.open = "$\"", .close = "\"", .hole = "{"},
                                     {PLAIN("\"")},
                                     {PLAIN("'")},
                                     {0}};
static const Quote KOTLIN_QUOTES[] = {{RAW(TRIPLE, TRIPLE), .hole = "${", .fence = FENCE_QUOTES},
                                      {PLAIN("\""), .hole = "${"},
                                      {PLAIN("'")},
                                      {PLAIN("`")},
                                      {0}};
static const Quote PYTHON_QUOTES[] = {
    {LONG(TRIPLE)}, {LONG("'''")}, {PLAIN("\"")}, {PLAIN("'")}, {0}};

#define FLOW "if else for while do switch case default return break continue "
#define C_WORDS FLOW "goto sizeof operator throw try catch new delete static_assert _Static_assert"
#define SCRIPT_WORDS                                                                               \
    FLOW "throw try catch finally new delete typeof void in of instanceof as satisfies yield "     \
         "await async function class extends static import export var let const with"
#define PYTHON_WORDS                                                                               \
    "and as assert async await case class def del elif else except finally for from global if "    \
    "import in is lambda nonlocal not or raise return try while with yield"

enum { SCRIPT = HAS_REGEXES | HAS_BARE_LINES | HAS_TOP_STATEMENTS };

static const Language LANGUAGES[] = {
    {"c h cc cpp cxx hh hpp hxx", "", FAMILY_C,
     HAS_DIRECTIVES | HAS_SPLICES | HAS_GENERICS | HAS_POINTERS | HAS_DIGIT_QUOTES, C_QUOTES,
     C_WORDS},
    {"java", "", FAMILY_C, HAS_GENERICS, JAVA_QUOTES, FLOW "throw try catch new assert"},
    {"js mjs cjs", "node nodejs", FAMILY_C, SCRIPT | HAS_MARKUP, SCRIPT_QUOTES, SCRIPT_WORDS},
    {"ts mts cts", "ts-node tsx deno bun", FAMILY_C, SCRIPT | HAS_GENERICS, SCRIPT_QUOTES,
     SCRIPT_WORDS},
    {"go", "", FAMILY_C, HAS_POINTERS | HAS_BARE_LINES, GO_QUOTES,
     FLOW "func go defer range chan map var const type import"},
    {"rs", "", FAMILY_C, HAS_NESTED_COMMENTS | HAS_GENERICS | HAS_POINTERS | HAS_LIFETIMES,
     RUST_QUOTES, "if else for while match return break continue in as let mut move async"},
    {"cs", "", FAMILY_C, HAS_DIRECTIVES | HAS_GENERICS | HAS_POINTERS, SHARP_QUOTES,
     C_WORDS " foreach using lock await in is"},
    {"kt kts", "", FAMILY_C, HAS_NESTED_COMMENTS | HAS_GENERICS | HAS_BARE_LINES, KOTLIN_QUOTES,
     FLOW "when throw try catch in is as val var fun constructor"},
    {"py pyw", "python pypy", FAMILY_PYTHON, HAS_TOP_STATEMENTS, PYTHON_QUOTES, PYTHON_WORDS},
    {"sh bash zsh ksh", "sh bash dash ash zsh ksh mksh", FAMILY_SHELL, 0, NULL, ""},
};

bool word_among(const char *word, size_t length, const char *list) {
    while (*list) {
        size_t size = 0;
        while (list[size] && list[size] != ' ')
            size++;
        if (size == length && *list == *word && memcmp(list, word, length) == 0)
            return true;
        list += size;
        if (*list == ' ')
            list++;
    }
    return false;
}

/* In a "#!" line, `env` and its options and variables may come before the interpreter. */
static bool is_interpreter(const char *word) {
    if (!*word || *word == '-' || strchr(word, '='))
        return false;
    const char *name = path_name(word);
    return !word_among(name, strlen(name), "env busybox");
}

/* The program that a "#!" line runs, without its folder or version. */
static const char *interpreter_of(Pool *pool, const char *line) {
    char *words = pool_copy(pool, line, strcspn(line, "\r\n"));
    char *rest = NULL;
    bool is_option_value = false;
    for (char *at = strtok_r(words, " \t", &rest); at; at = strtok_r(NULL, " \t", &rest)) {
        /* The command may follow env's -S without a space. */
        const char *word = starts_with(at, "-S") ? at + strlen("-S") : at;
        if (!is_option_value && is_interpreter(word)) {
            const char *name = path_name(word);
            return pool_copy(pool, name, strcspn(name, "0123456789"));
        }
        is_option_value = word_among(word, strlen(word), "-u -C --unset --chdir");
    }
    return "";
}

static const Language *language_of_extension(const char *extension) {
    for (const Language *row = LANGUAGES; row < LANGUAGES + LENGTH(LANGUAGES); row++)
        if (word_among(extension, strlen(extension), row->extensions))
            return row;
    return NULL;
}

static const Language *language_of_script(const char *line) {
    SCOPED_POOL(local);
    if (starts_with(line, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    if (!starts_with(line, "#!"))
        return NULL;

    const char *interpreter = interpreter_of(local, line + strlen("#!"));
    for (const Language *row = LANGUAGES; row < LANGUAGES + LENGTH(LANGUAGES); row++)
        if (word_among(interpreter, strlen(interpreter), row->interpreters))
            return row;
    return NULL;
}

const Language *language_of(const char *path, const Buf *head) {
    const char *name = path_name(path);
    /* A dot at the start of a name, as in ".bashrc", begins no extension. */
    const char *dot = *name ? strrchr(name + 1, '.') : NULL;
    if (dot)
        return language_of_extension(dot + 1);
    if (head->size == 0)
        return NULL;
    return language_of_script(head->data);
}

const char *language_comment(const Language *language) {
    return language->family == FAMILY_C ? "/* warrant */\n" : "# warrant\n";
}
