#include "examiner/script/rewrite.h"

#include "base/text.h"
#include "examiner/sandbox/split/shell_syntax.h"
#include "examiner/script/masked_errors.h"
#include "examiner/script/search_programs.h"
#include "policy/script/commands.h"
#include "policy/script/exit_status.h"

#include <string.h>

enum { DEEPEST_SCRIPT = 8 };

/* The statuses of a program that could not start, or was killed as the scripts here kill
 * themselves. */
#define NEVER_AN_ANSWER "125|126|127|137"
/* SIGPIPE: it had something to say, and the reader had heard enough. */
#define READER_LEFT "141"
#define SAME_STATUS "(exit " REWRITE_STATUS ")"
/* Succeeds only if the search that it is given finds nothing. */
#define FINDS_NOTHING "sh -c '\"$@\"; exit $(($? != 1))' sh "

/* What becomes of a command's failure, as the arms of a `case` around the one that ends the script.
 */
typedef struct {
    const char *before;
    const char *fatal;
    const char *after;
    const char *cure;
} Arms;

static const char SEARCH_CURE[] = "Where a file may be missing, write grep -s.";
static const char SILENCE_CURE[] = "Where it may fail, write: { COMMAND || true; }";
static const char START_CURE[] = "It could not start, or was killed.";

static const Arms FAILING_SEARCH = {"(1) " SAME_STATUS ";; (" READER_LEFT ") ;;", "*", "",
                                    SEARCH_CURE};
static const Arms FAILING_PROGRAM = {"(" READER_LEFT ") ;;", NEVER_AN_ANSWER,
                                     "(*) " SAME_STATUS ";;", START_CURE};

typedef struct {
    BashSpan span;
    const char *text;
} Edit;

typedef struct {
    Pool *pool;
    BashScript script;
    VEC(Edit) edits;
    bool has_pipefail;
    size_t depth;
} Rewrite;

static const char *rewrite_text(Pool *pool, const char *text, BashOptions options, Want want,
                                size_t depth);

static void insert(Rewrite *rewrite, size_t at, const char *text) {
    VEC_PUSH(rewrite->pool, &rewrite->edits, (Edit){{at, at}, text});
}

/* `exit` would end only a subshell, and "!" would make a success of that. */
static const char *ending(const Rewrite *rewrite, const BashCommand *command, const char *cure) {
    Pool *pool = rewrite->pool;
    char *quote = pool_printf(
        pool, "%s",
        bash_quote(pool, rewrite->script.text, (BashSpan){command->start, command->end}));
    /* These could end the quotes that it is put in, or backquotes around those. */
    for (char *at = quote; (at = strpbrk(at, "`'\\"));)
        *at = *at == '\\' ? ' ' : '"';
    return pool_printf(pool,
                       "echo 'warrant: %s' gave no answer, but status $warrant_status. '%s' >&2; "
                       "kill -s KILL $$",
                       quote, cure);
}

/* A redirection that fails gives status 1, like a search that finds nothing. */
static const char *input_tests(const Rewrite *rewrite, const BashCommand *command) {
    const char *text = rewrite->script.text;
    Buf tests = buf_new(rewrite->pool);
    EACH (input, command->inputs) {
        size_t before = input->start - 1;
        while (text[before] == ' ')
            before--;
        if (text[before] == '<' && input->substitutions.count == 0)
            buf_printf(&tests, "{ test -r %.*s || (exit 2); } && ",
                       (int)(input->end - input->start), text + input->start);
    }
    return tests.data;
}

static void wrap(Rewrite *rewrite, const BashCommand *command, const Arms *arms) {
    Pool *pool = rewrite->pool;
    /* SIGPIPE kills the shell that runs an `echo`, so that needs a shell of its own. */
    const bool is_apart = command->kind != BASH_SIMPLE || bash_only_prints(command);
    const bool is_search = search_kind(command) == SEARCH_PLAIN;
    insert(rewrite, command->start,
           pool_printf(pool, " { %s%s", is_search ? input_tests(rewrite, command) : "",
                       is_apart ? "( " : ""));
    insert(
        rewrite, command->end,
        pool_printf(pool,
                    "%s || { warrant_status=$?; case $warrant_status in %s (%s) %s;; %s esac; }; }",
                    is_apart ? " )" : "", arms->before, arms->fatal,
                    ending(rewrite, command, arms->cure), arms->after));
}

/* A test or `command -v`, whose statuses are all answers. So are those of `! cd gone`. */
static bool is_shells_own(const Answer *answer) {
    const BashCommand *command = answer->command;
    const char *name = bash_name(command);
    const bool is_substituted = answer->kind == ANSWER_SILENCE || answer->kind == ANSWER_OUTPUT;
    if (is_substituted && bash_is_among(name, "cd false"))
        return false;
    if (command->kind != BASH_SIMPLE || bash_only_prints(command) ||
        search_kind(command) != SEARCH_NONE)
        return false;
    return command->words.count == 0 || shell_is_builtin(name) || bash_is_among(name, "[[ ((");
}

/* After an error, only `grep -q` still tells whether there was a match. */
static const char *with_quiet(const Rewrite *rewrite, const BashCommand *command) {
    const char *text = rewrite->script.text;
    const size_t split = search_grep_word(command)->end;
    return pool_printf(rewrite->pool, "%.*s -q%.*s", (int)(split - command->start),
                       text + command->start, (int)(command->end - split), text + split);
}

/* xargs and find fail if any batch does, so each is made to fail unless it is clean. */
static void rewrite_failure(Rewrite *rewrite, const BashCommand *command) {
    const BashWord *batched = search_in_batch(command);
    if (batched) {
        insert(rewrite, command->start, " { ! ");
        insert(rewrite, batched->start, FINDS_NOTHING);
        insert(rewrite, command->end, "; }");
        return;
    }
    const SearchKind kind = search_kind(command);
    Arms arms = kind == SEARCH_NONE ? FAILING_PROGRAM : FAILING_SEARCH;
    const bool is_one_line = !command->has_document && !bash_holds(&rewrite->script, command, "\n");
    if (kind == SEARCH_OPTIONAL && is_one_line)
        arms.before =
            pool_printf(rewrite->pool, "%s (2) %s;;", arms.before, with_quiet(rewrite, command));
    wrap(rewrite, command, &arms);
}

/* Whoever reads a program's errors too, or asks `ls` quietly, expects that it may fail. */
static bool is_meant_to_fail(const Rewrite *rewrite, const BashCommand *command) {
    const char *after = rewrite->script.text + command->end;
    if (same(bash_name(command), "ls"))
        return bash_holds(&rewrite->script, command, "2>");
    return bash_holds(&rewrite->script, command, "2>&1") ||
           starts_with(after + strspn(after, " "), "|&");
}

static void rewrite_silence(Rewrite *rewrite, const Answer *answer) {
    const BashCommand *command = answer->command;
    const SearchKind kind = search_kind(command);
    const bool has_clear_status = command->kind == BASH_SIMPLE && kind == SEARCH_NONE;
    const char *tolerate = answer->kind == ANSWER_FEEDER ? "" : SAME_STATUS;
    Arms arms = {"", "*", "", SILENCE_CURE};
    if (kind == SEARCH_PLAIN)
        arms.before = pool_printf(rewrite->pool, "(1|" READER_LEFT ") %s;;", tolerate);
    else if (has_clear_status && !is_meant_to_fail(rewrite, command))
        arms.before = pool_printf(rewrite->pool, "(" READER_LEFT ") %s;;", tolerate);
    else
        arms = (Arms){"", NEVER_AN_ANSWER, pool_printf(rewrite->pool, "(*) %s;;", tolerate),
                      START_CURE};
    wrap(rewrite, command, &arms);
}

static bool has_document(const BashCommand *command) { // NOLINT(misc-no-recursion): bounded
    EACH (part, command->parts)
        if (has_document(*part))
            return true;
    return command->has_document;
}

/* A program that prints a message and fails, as for bad input, has answered. The substitution
 * around it would drop the last line ends anyway. */
static void rewrite_output(Rewrite *rewrite, const Answer *answer) {
    const BashCommand *command = answer->command;
    const char *no_match = answer->want == WANT_EITHER ? "1" : READER_LEFT;
    /* The text of a here-document lies outside its command, so that cannot be captured. */
    if (has_document(command)) {
        const char *before = pool_printf(rewrite->pool, "(%s|" READER_LEFT ") ;;", no_match);
        wrap(rewrite, command, &(Arms){before, "*", "", SILENCE_CURE});
        return;
    }
    insert(rewrite, command->start, " { warrant_output=$( ");
    insert(rewrite, command->end,
           pool_printf(rewrite->pool,
                       " ) || { warrant_status=$?; test -n \"$warrant_output\" || "
                       "test $warrant_status = %s -o $warrant_status = " READER_LEFT
                       " || { %s; }; }; "
                       "printf %%s \"$warrant_output\"; }",
                       no_match, ending(rewrite, command, SILENCE_CURE)));
}

/* Inside arithmetic, bash 5.2 misreads a `case`, which only rewrite_output does without. */
static bool can_rewrite(const Rewrite *rewrite, const Answer *answer) {
    const BashCommand *command = answer->command;
    if (answer->kind == ANSWER_OUTPUT && !has_document(command))
        return true;
    EACH (span, rewrite->script.arithmetic)
        if (span->start < command->start && command->start < span->end)
            return false;
    return true;
}

/* The rest of the input is read, so that its writer ends with a status of its own. */
static void rewrite_early(Rewrite *rewrite, const BashCommand *command) {
    if (!rewrite->has_pipefail)
        return;
    insert(rewrite, command->start, " { ");
    insert(rewrite, command->end, " && cat >/dev/null; }");
}

/* A script that the outer shell puts together is not known before it runs. */
static bool is_literal(const Rewrite *rewrite, const BashWord *word) {
    char quote = '\0';
    for (size_t at = word->start; at < word->end; at++) {
        const char byte = rewrite->script.text[at];
        if (byte == quote)
            quote = '\0';
        else if (quote == '\'')
            continue;
        else if (byte == '$' || byte == '`')
            return false;
        else if (byte == '\\')
            at++;
        else if (quote == '\0' && strchr("'\"", byte))
            quote = byte;
    }
    return true;
}

static void rewrite_inner(Rewrite *rewrite, const Answer *answer) { // NOLINT(misc-no-recursion)
    Pool *pool = rewrite->pool;
    const Strings words = bash_arguments(pool, answer->command);
    BashOptions options = {0};
    const BashWord *word = &answer->command->words.items[bash_find_script(&words, &options)];
    if (!is_literal(rewrite, word))
        return;
    const char *text = rewrite_text(pool, word->text, options, answer->want, rewrite->depth + 1);
    if (text != word->text)
        VEC_PUSH(pool, &rewrite->edits,
                 (Edit){{word->start, word->end}, text_shell_quote(pool, text)});
}

static int compare_edits(const void *left, const void *right) {
    const size_t one = ((const Edit *)left)->span.start;
    const size_t other = ((const Edit *)right)->span.start;
    return (one > other) - (one < other);
}

static const char *apply_edits(Pool *pool, Rewrite *rewrite) {
    const char *text = rewrite->script.text;
    Buf result = buf_new(pool);
    size_t at = 0;
    VEC_SORT(&rewrite->edits, compare_edits);
    EACH (edit, rewrite->edits) {
        buf_add(&result, text + at, edit->span.start - at);
        buf_puts(&result, edit->text);
        at = edit->span.end;
    }
    buf_puts(&result, text + at);
    return result.data;
}

static const char *rewrite_text(Pool *pool, const char *text, // NOLINT(misc-no-recursion): bounded
                                BashOptions options, Want want, size_t depth) {
    SCOPED_POOL(local);
    const bool is_set = options.pipefail || strstr(text, "o pipefail");
    Rewrite rewrite = {
        .pool = local, .has_pipefail = is_set && !strstr(text, "+o pipefail"), .depth = depth};
    if (depth > DEEPEST_SCRIPT || !bash_parse(local, text, &rewrite.script, &(BashFault){0}))
        return text;
    const Answers answers = answers_find(local, &rewrite.script, want);
    EACH (answer, answers) {
        if (!can_rewrite(&rewrite, answer))
            continue;
        if (answer->kind == ANSWER_SCRIPT)
            rewrite_inner(&rewrite, answer);
        else if (answer->kind == ANSWER_EARLY)
            rewrite_early(&rewrite, answer->command);
        else if (is_shells_own(answer))
            continue;
        else if (answer->kind == ANSWER_FAILURE)
            rewrite_failure(&rewrite, answer->command);
        else if (answer->kind == ANSWER_OUTPUT)
            rewrite_output(&rewrite, answer);
        else
            rewrite_silence(&rewrite, answer);
    }
    return rewrite.edits.count > 0 ? apply_edits(pool, &rewrite) : text;
}

const char *rewrite_script(Pool *pool, const char *text) {
    return rewrite_text(pool, text, (BashOptions){0}, WANT_SUCCESS, 0);
}

Strings rewrite_command(Pool *pool, const Strings *command) {
    BashOptions options = {0};
    const size_t place = bash_find_script(command, &options);
    Strings words = {0};
    for (size_t i = 0; i < command->count; i++) {
        const char *word = command->items[i];
        if (place > 0 && i == place)
            word = rewrite_text(pool, word, options, WANT_SUCCESS, 0);
        VEC_PUSH(pool, &words, word);
    }
    return words;
}
