#include "examiner/script/rewrite.h"

#include "base/text.h"
#include "examiner/sandbox/split/shell_syntax.h"
#include "examiner/script/masked_errors.h"
#include "examiner/script/search_programs.h"
#include "policy/script/commands.h"
#include "policy/script/exit_status.h"

#include <string.h>

enum { DEEPEST_SCRIPT = 8 };

/* The statuses of a program that could not start, or that was killed by SIGKILL, as a rewritten
 * script kills itself. */
#define NEVER_AN_ANSWER "125|126|127|137"
/* Death by SIGPIPE: the program had output, and its reader stopped reading. */
#define READER_LEFT "141"
#define SAME_STATUS "(exit " REWRITE_STATUS ")"
/* Succeeds only if the search that it is given finds nothing. */
#define FINDS_NOTHING "sh -c '\"$@\"; exit $(($? != 1))' sh "

/* The `case` that sorts the status of a command that has failed. */
typedef struct {
    const char *before; /* whole arms, tried first */
    const char *fatal;  /* the pattern of the statuses that end the script */
    const char *after;  /* whole arms, tried last */
    const char *cure;   /* advice that is printed when the script is ended */
} Arms;

static const char SEARCH_CURE[] = "Where a file may be missing, write grep -s.";
static const char SILENCE_CURE[] = "Where it may fail, write: { COMMAND || true; }";
static const char START_CURE[] = "It could not start, or was killed.";

static const Arms FAILING_SEARCH = {
    .before = "(1) " SAME_STATUS ";; (" READER_LEFT ") ;;",
    .fatal = "*",
    .after = "",
    .cure = SEARCH_CURE,
};
static const Arms FAILING_PROGRAM = {
    .before = "(" READER_LEFT ") ;;",
    .fatal = NEVER_AN_ANSWER,
    .after = "(*) " SAME_STATUS ";;",
    .cure = START_CURE,
};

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

/* The shell code that says what went wrong and ends the script. It uses `kill`, because `exit`
 * would end only a subshell, and a "!" would turn that into a success. */
static const char *kill_script_command(const Rewrite *rewrite, const BashCommand *command,
                                       const char *cure) {
    Pool *pool = rewrite->pool;
    char *quote = pool_printf(
        pool, "%s",
        bash_quote(pool, rewrite->script.text, (BashSpan){command->start, command->end}));
    /* These could end the quotes around the message, or backquotes around the command. */
    for (char *at = quote; *at; at++) {
        if (*at == '\\')
            *at = ' ';
        else if (*at == '`' || *at == '\'')
            *at = '"';
    }
    return pool_printf(pool,
                       "echo 'warrant: %s' gave no answer, but status $warrant_status. '%s' >&2; "
                       "kill -s KILL $$",
                       quote, cure);
}

/* Shell code that gives status 2 if an input of the command cannot be read. A redirection that
 * fails would give status 1, like a search that finds nothing. */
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
    const char *tests = "";
    if (search_kind(command) == SEARCH_PLAIN)
        tests = input_tests(rewrite, command);

    /* SIGPIPE kills the shell that runs an `echo`, so an `echo` needs a subshell. */
    const char *opening = "";
    const char *closing = "";
    if (command->kind != BASH_SIMPLE || bash_only_prints(command)) {
        opening = "( ";
        closing = " )";
    }

    const char *kill_script = kill_script_command(rewrite, command, arms->cure);
    const char *suffix = pool_printf(
        pool, "%s || { warrant_status=$?; case $warrant_status in %s (%s) %s;; %s esac; }; }",
        closing, arms->before, arms->fatal, kill_script, arms->after);
    insert(rewrite, command->start, pool_printf(pool, " { %s%s", tests, opening));
    insert(rewrite, command->end, suffix);
}

/* Whether the shell runs the command itself, and every status is an answer, as with `test`,
 * `command -v` and `! cd gone`. */
static bool is_shell_question(const MaskedError *masked) {
    const BashCommand *command = masked->command;
    const char *name = bash_name(command);
    const bool is_substituted = masked->kind == MASKED_SILENCE || masked->kind == MASKED_OUTPUT;
    if (is_substituted && bash_is_among(name, "cd false"))
        return false;
    if (command->kind != BASH_SIMPLE || bash_only_prints(command) ||
        search_kind(command) != SEARCH_NONE)
        return false;
    return command->words.count == 0 || shell_is_builtin(name) || bash_is_among(name, "[[ ((");
}

/* The same grep with -q. After an error, only `grep -q` still tells whether there was a match. */
static const char *with_quiet(const Rewrite *rewrite, const BashCommand *command) {
    const char *text = rewrite->script.text;
    const size_t split = search_grep_word(command)->end;
    return pool_printf(rewrite->pool, "%.*s -q%.*s", (int)(split - command->start),
                       text + command->start, (int)(command->end - split), text + split);
}

/* For a command that must fail for the script to pass. */
static void rewrite_failure(Rewrite *rewrite, const BashCommand *command) {
    /* xargs and find fail if any batch fails. So each batch is made to fail unless its search finds
     * nothing, and the status of the whole is negated. */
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

/* A script that captures a program's errors, or silences those of `ls`, expects failures. */
static bool is_meant_to_fail(const Rewrite *rewrite, const BashCommand *command) {
    const char *after = rewrite->script.text + command->end;
    if (same(bash_name(command), "ls"))
        return bash_holds(&rewrite->script, command, "2>");
    return bash_holds(&rewrite->script, command, "2>&1") ||
           starts_with(after + strspn(after, " "), "|&");
}

static void rewrite_silence(Rewrite *rewrite, const MaskedError *masked) {
    const BashCommand *command = masked->command;
    const SearchKind kind = search_kind(command);
    const bool has_clear_status = command->kind == BASH_SIMPLE && kind == SEARCH_NONE;
    const char *tolerated = masked->kind == MASKED_FEEDER ? "" : SAME_STATUS;
    Arms arms = {.before = "", .fatal = "*", .after = "", .cure = SILENCE_CURE};
    if (kind == SEARCH_PLAIN)
        arms.before = pool_printf(rewrite->pool, "(1|" READER_LEFT ") %s;;", tolerated);
    else if (has_clear_status && !is_meant_to_fail(rewrite, command))
        arms.before = pool_printf(rewrite->pool, "(" READER_LEFT ") %s;;", tolerated);
    else
        arms = (Arms){.before = "",
                      .fatal = NEVER_AN_ANSWER,
                      .after = pool_printf(rewrite->pool, "(*) %s;;", tolerated),
                      .cure = START_CURE};
    wrap(rewrite, command, &arms);
}

static bool has_document(const BashCommand *command) { // NOLINT(misc-no-recursion): bounded
    EACH (part, command->parts)
        if (has_document(*part))
            return true;
    return command->has_document;
}

/* Ends the script only if the command fails and prints nothing. A program that prints a message and
 * fails, as for bad input, has given an answer. Capturing the output drops its last line ends, but
 * so would the substitution that the command is in. */
static void rewrite_output(Rewrite *rewrite, const MaskedError *masked) {
    const BashCommand *command = masked->command;
    const char *no_match = masked->want == WANT_EITHER ? "1" : READER_LEFT;
    /* The text of a here-document lies outside its command, so we cannot capture the output. */
    if (has_document(command)) {
        const char *before = pool_printf(rewrite->pool, "(%s|" READER_LEFT ") ;;", no_match);
        wrap(rewrite, command,
             &(Arms){.before = before, .fatal = "*", .after = "", .cure = SILENCE_CURE});
        return;
    }
    insert(rewrite, command->start, " { warrant_output=$( ");
    insert(rewrite, command->end,
           pool_printf(rewrite->pool,
                       " ) || { warrant_status=$?; test -n \"$warrant_output\" || "
                       "test $warrant_status = %s -o $warrant_status = " READER_LEFT
                       " || { %s; }; }; "
                       "printf %%s \"$warrant_output\"; }",
                       no_match, kill_script_command(rewrite, command, SILENCE_CURE)));
}

/* bash 5.2 misreads a `case` inside arithmetic, and only rewrite_output adds no `case`. */
static bool can_rewrite(const Rewrite *rewrite, const MaskedError *masked) {
    const BashCommand *command = masked->command;
    if (masked->kind == MASKED_OUTPUT && !has_document(command))
        return true;
    EACH (span, rewrite->script.arithmetic)
        if (span->start < command->start && command->start < span->end)
            return false;
    return true;
}

/* Reads the rest of the input after a match, so that the writer ends with its own status and not by
 * SIGPIPE. That status counts only under pipefail. */
static void rewrite_early(Rewrite *rewrite, const BashCommand *command) {
    if (!rewrite->has_pipefail)
        return;
    insert(rewrite, command->start, " { ");
    insert(rewrite, command->end, " && cat >/dev/null; }");
}

/* Whether the word has no expansion. A script that the outer shell puts together is not known
 * before it runs, and cannot be rewritten. */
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

static void rewrite_inner(Rewrite *rewrite, const MaskedError *masked) {
    Pool *pool = rewrite->pool;
    const Strings words = bash_arguments(pool, masked->command);
    BashOptions options = {0};
    const BashWord *word = &masked->command->words.items[bash_find_script(&words, &options)];
    if (!is_literal(rewrite, word))
        return;
    const char *text = rewrite_text(pool, word->text, options, masked->want, rewrite->depth + 1);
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

static void rewrite_one(Rewrite *rewrite, const MaskedError *masked) {
    if (!can_rewrite(rewrite, masked))
        return;
    if (masked->kind == MASKED_SCRIPT) {
        rewrite_inner(rewrite, masked);
        return;
    }
    if (masked->kind == MASKED_EARLY) {
        rewrite_early(rewrite, masked->command);
        return;
    }

    if (is_shell_question(masked))
        return;
    if (masked->kind == MASKED_FAILURE)
        rewrite_failure(rewrite, masked->command);
    else if (masked->kind == MASKED_OUTPUT)
        rewrite_output(rewrite, masked);
    else
        rewrite_silence(rewrite, masked);
}

static const char *rewrite_text(Pool *pool, const char *text, // NOLINT(misc-no-recursion): bounded
                                BashOptions options, Want want, size_t depth) {
    SCOPED_POOL(local);
    const bool is_set = options.pipefail || strstr(text, "o pipefail");
    Rewrite rewrite = {
        .pool = local, .has_pipefail = is_set && !strstr(text, "+o pipefail"), .depth = depth};
    if (depth > DEEPEST_SCRIPT || !bash_parse(local, text, &rewrite.script, &(BashFault){0}))
        return text;
    const MaskedErrors masked_errors = masked_errors_find(local, &rewrite.script, want);
    EACH (masked, masked_errors)
        rewrite_one(&rewrite, masked);
    if (rewrite.edits.count == 0)
        return text;
    return apply_edits(pool, &rewrite);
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
