#include "examiner/sandbox/split/assertions.h"

#include "examiner/sandbox/split/shell_syntax.h"
#include "examiner/sandbox/split/test_commands.h"
#include "examiner/script/rewrite.h"
#include "policy/script/commands.h"
#include "policy/script/syntax.h"

#include <string.h>

#define COMPARISONS "= == != =~ -eq -ne -lt -le -gt -ge"
#define SEARCHES "grep egrep fgrep rg"
/* Programs that are taken not to run the builder's code. */
#define PLAIN_TOOLS                                                                                \
    SEARCHES " awk basename cat cmp cp cut diff dirname du file find git head jq ls md5sum mkdir " \
             "mv od readlink rm sed sha256sum sort stat tail tee touch tr uniq wc"

typedef struct {
    bool has_exit; /* the script can turn a condition into its status */
    bool asserts;
    bool holds_an_answer;
} Survey;

/* What becomes of a command's status. */
typedef struct {
    bool is_condition;
    bool is_piped_on;
} StatusUse;

static Strings texts_of(Pool *pool, const BashCommand *command) {
    Strings texts = {0};
    EACH (word, command->words)
        VEC_PUSH(pool, &texts, word->text);
    EACH (word, command->operands)
        VEC_PUSH(pool, &texts, word->text);
    return texts;
}

static bool has_one_of(const Strings *words, const char *list) {
    EACH (word, *words)
        if (bash_is_among(*word, list))
            return true;
    return false;
}

/* Whether this is a `case` or an `exit` that script/rewrite.h has put into the check. */
static bool is_added_by_rewrite(const BashCommand *command) {
    EACH (word, command->words)
        if (same(word->text, REWRITE_STATUS))
            return true;
    return false;
}

static bool has_flag(const Strings *words, const char *letters) {
    EACH (word, *words)
        if (**word == '-' && (*word)[1] != '-' && strpbrk(*word, letters))
            return true;
    return false;
}

/* A search whose lines go on to the check is a filter. One that is run for its status is a test. */
static void survey_search(Survey *survey, const BashCommand *command, const Strings *words,
                          StatusUse status_use) {
    const bool is_silent = has_flag(words, "q") || has_one_of(words, "--quiet --silent");
    const bool is_filter = status_use.is_piped_on || command->writes_file || has_flag(words, "voc");
    if (is_filter && !is_silent)
        return;
    survey->asserts = true;
    survey->holds_an_answer = true;
}

static void survey_simple(Survey *survey, const BashCommand *command, StatusUse status_use) {
    SCOPED_POOL(local);
    const Strings all = texts_of(local, command);
    const Strings words = shell_unwrap(local, &all, &(Strings){0});
    if (words.count == 0)
        return;
    const char *program = words.items[0];
    if (program_is_among(program, SEARCHES)) {
        survey_search(survey, command, &words, status_use);
    } else if (program_is_among(program, "diff cmp")) {
        survey->asserts = true;
        survey->holds_an_answer |= command->has_document || command->strings.count > 0;
    } else if (program_is_among(program, "test [ [[ ((")) {
        /* `test -d out || mkdir out` only prepares the run. */
        const bool compares = same(program, "((") || has_one_of(&words, COMPARISONS);
        survey->asserts |= compares || !status_use.is_condition || survey->has_exit;
        survey->holds_an_answer |= compares;
    }
}

/* A loop's condition counts or waits, and is left out. The parser limits the depth. */
static void survey_command(Survey *survey, // NOLINT(misc-no-recursion)
                           const BashCommand *command, StatusUse status_use) {
    if (command->kind == BASH_SIMPLE)
        survey_simple(survey, command, status_use);
    if (command->kind == BASH_BRANCHES) {
        const bool is_case = command->conditions.count == 0 && !is_added_by_rewrite(command);
        if (is_case && survey->has_exit) {
            survey->asserts = true;
            survey->holds_an_answer = true;
        }
        EACH (condition, command->conditions)
            survey_command(survey, *condition, (StatusUse){.is_condition = true});
    }
    for (size_t i = 0; i < command->parts.count; i++) {
        const bool is_last = i + 1 == command->parts.count;
        StatusUse inner = status_use;
        inner.is_condition |= command->kind == BASH_CHAIN && !is_last;
        inner.is_piped_on |= command->kind == BASH_PIPELINE && !is_last;
        survey_command(survey, command->parts.items[i], inner);
    }
}

static bool may_run_builders_code(const BashCommand *command) {
    SCOPED_POOL(local);
    const Strings all = texts_of(local, command);
    const Strings words = shell_unwrap(local, &all, &(Strings){0});
    if (words.count == 0)
        return all.count > 0;
    const char *program = words.items[0];
    if (bash_is_among(program, ". source eval"))
        return true;
    return !shell_is_builtin(program) && !bash_is_among(program, "[[ (( " PLAIN_TOOLS);
}

Assertions assertions_in_shell(const char *script) {
    SCOPED_POOL(local);
    BashScript tree;
    BashFault fault;
    Survey survey = {0};
    bool runs_builders_code = false;
    /* The shell, too, runs what comes before a syntax error. */
    (void)bash_parse(local, script, &tree, &fault);
    EACH (command, tree.simple) {
        const bool is_exit = bash_is_among(bash_name(*command), "exit return false");
        survey.has_exit |= is_exit && !is_added_by_rewrite(*command);
        runs_builders_code |= may_run_builders_code(*command);
    }
    survey_command(&survey, tree.root, (StatusUse){0});
    if (!survey.asserts)
        return ASSERTS_NOTHING;
    if (survey.holds_an_answer && runs_builders_code)
        return ASSERTS_AN_ANSWER;
    return ASSERTS;
}

/* `list` has commas between its items. */
static bool mentions(const char *code, const char *list) {
    SCOPED_POOL(local);
    const Strings parts = strings_split(local, list, ',');
    EACH (part, parts)
        if (strstr(code, *part))
            return true;
    return false;
}

bool assertions_in_code(const char *code) {
    if (mentions(code, "assert,expect("))
        return true;
    const bool compares = mentions(code, "==,!=, eq , ne ");
    return compares && mentions(code, "exit,raise,throw,die,abort");
}
