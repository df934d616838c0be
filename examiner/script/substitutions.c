#include "examiner/script/substitutions.h"

#include "examiner/script/search_programs.h"
#include "policy/script/commands.h"

#include <string.h>

#define DECLARATIONS "local export declare typeset readonly"
/* For these programs, status 1 only means that there is nothing to print. */
#define LOOKUPS "tput tty printenv readlink"

/* What the script does if a substitution is empty. */
typedef enum {
    USE_PLAIN,   /* we cannot tell */
    USE_SILENCE, /* it passes */
} Use;

static void add(Substitutions *state, MaskedKind kind, const BashCommand *command, Want want) {
    VEC_PUSH(state->pool, &state->found,
             (MaskedError){.kind = kind, .command = command, .want = want});
}

static const char *place_of(const Substitutions *state, const BashCommand *command) {
    return pool_printf(state->pool, "%zu", command->start);
}

/* Whether the command is a chain with an "||". */
static bool has_fallback(const BashCommand *command) {
    if (command->kind != BASH_CHAIN)
        return false;
    for (size_t i = 1; i < command->parts.count; i++)
        if (!command->parts.items[i]->follows_and)
            return true;
    return false;
}

/* For the commands of a substitution. The parser limits the depth. */
static void visit_inside(Substitutions *state, // NOLINT(misc-no-recursion)
                         const BashCommand *command, Use use) {
    const BashKind kind = command->kind;
    const bool is_status_handled = has_fallback(command) || kind == BASH_NEGATION;
    const bool runs_later = kind == BASH_BACKGROUND || kind == BASH_FUNCTION;
    if (is_status_handled || runs_later)
        return;
    substitutions_visit(state, command, use == USE_SILENCE ? WANT_FAILURE : WANT_SUCCESS);
    if (kind == BASH_SIMPLE && use == USE_SILENCE && bash_can_fail(command))
        add(state, MASKED_SILENCE, command, WANT_EITHER);
    /* In `a && echo yes`, the failure of `a` is an answer, and leaves the output empty. */
    const bool asks = kind == BASH_CHAIN && bash_only_prints(bash_last_part(command));
    EACH (part, command->parts) {
        if (!asks)
            visit_inside(state, *part, use);
        else if (use == USE_SILENCE && (*part)->kind == BASH_SIMPLE && bash_can_fail(*part))
            add(state, MASKED_FAILURE, *part, WANT_FAILURE);
    }
}

static void visit_substitution(Substitutions *state, // NOLINT(misc-no-recursion)
                               const BashCommand *list, Use use) {
    const char *place = place_of(state, list);
    /* As in `$(./app; echo $?)`, the status is part of the output. */
    if (bash_holds(state->script, list, "$?") || map_get(&state->silent, place))
        return;
    if (use == USE_PLAIN && (state->is_asking || bash_expects_errors(state->script, list)))
        return;
    if (use == USE_SILENCE)
        (void)map_add(state->pool, &state->silent, place);
    else
        VEC_PUSH(state->pool, &state->used, list);
    visit_inside(state, list, use);
}

/* '<' or '>' if the word is a process substitution; otherwise '\0'. */
static char opening_of(const Substitutions *state, const BashWord *word) {
    for (size_t at = word->start; at + 1 < word->end; at++) {
        const char *text = state->script->text + at;
        if (strchr("$`\"'", *text))
            break;
        if (starts_with(text, "<(") || starts_with(text, ">("))
            return *text;
    }
    return '\0';
}

static void visit_word(Substitutions *state, // NOLINT(misc-no-recursion)
                       const BashWord *word, Use use) {
    const char opening = opening_of(state, word);
    if (opening == '>')
        return;

    /* A stream cannot be held back to see whether it is empty, so any failure counts. */
    EACH (substitution, word->substitutions)
        visit_substitution(state, *substitution, opening == '<' ? USE_SILENCE : use);
}

static void note_variable(Substitutions *state, const BashWord *assignment) {
    const char *equals = strchr(assignment->text, '=');
    if (!equals)
        return;
    BashWord *value = POOL_NEW(state->pool, BashWord);
    *value = *assignment;
    value->text = equals + 1;
    /* A script that writes `v=$(git describe 2>/dev/null)` expects that the value may be empty. */
    EACH (substitution, assignment->substitutions)
        if (bash_expects_errors(state->script, *substitution))
            value->substitutions.count = 0;
    const size_t length = (size_t)(equals - assignment->text);
    map_put(state->pool, &state->variables, pool_copy(state->pool, assignment->text, length),
            value);
}

void substitutions_note_assignment(Substitutions *state, const BashCommand *command) {
    EACH (assignment, command->assignments)
        note_variable(state, assignment);
}

/* For `$name`, the word that the variable was given; else `word` itself. */
static const BashWord *value_of(const Substitutions *state, const BashWord *word) {
    if (word->text[0] != '$' || word->substitutions.count > 0)
        return word;
    const char *name = word->text + strspn(word->text, "${");
    const BashWord *value =
        map_get(&state->variables, pool_copy(state->pool, name, strcspn(name, "}")));
    return value ? value : word;
}

static bool is_count(const BashWord *word) {
    if (word->substitutions.count != 1)
        return false;
    const BashCommand *command = bash_last(word->substitutions.items[0]);
    if (command->kind == BASH_PIPELINE)
        command = bash_last_part(command);
    return same(bash_name(command), "wc") || search_kind(command) == SEARCH_PLAIN;
}

/* Whether `word` equals `other` when the commands in both give nothing. */
static bool equals_when_silent(const BashWord *word, const BashWord *other) {
    if (!same(word->text, BASH_OUTPUT))
        return false;
    if (same(other->text, "") || same(other->text, BASH_OUTPUT))
        return true;
    return same(other->text, "0") && is_count(word);
}

static void visit_equality(Substitutions *state, // NOLINT(misc-no-recursion)
                           const BashWord *left, const BashWord *right) {
    if (equals_when_silent(left, right))
        visit_word(state, left, USE_SILENCE);
    if (equals_when_silent(right, left))
        visit_word(state, right, USE_SILENCE);
}

/* The operators of `test` that matter here. Each list has spaces between its items. */
typedef struct {
    const char *emptiness;  /* the script passes if the operand is empty */
    const char *equality;   /* the script passes if the operands are equal */
    const char *difference; /* the script may pass if the operands differ */
} TestOperators;

static const TestOperators IF_TEST_MUST_SUCCEED = {
    .emptiness = "-z", .equality = "= == -eq -le", .difference = "!= -ne -lt -le"};
static const TestOperators IF_TEST_MUST_FAIL = {
    .emptiness = "-n", .equality = "!= -ne -gt", .difference = "= == =~ -eq -ne -lt -le -gt -ge"};

/* A test that wants a certain output, as `test "$(./app)" = 42` does, needs no help: it fails by
 * itself if there is none. */
static void visit_test(Substitutions *state, // NOLINT(misc-no-recursion)
                       BashWords operands, Want want) {
    bool must_fail = want == WANT_FAILURE;
    if (operands.count > 1 && same(operands.items[0].text, "!")) {
        operands.items++;
        operands.count--;
        must_fail = !must_fail;
    }
    const BashWord *words = operands.items;
    /* Arithmetic turns an empty output into a number. */
    EACH (word, operands)
        if (same(word->text, BASH_NUMBER))
            visit_word(state, word, USE_PLAIN);
    if (operands.count == 1 && must_fail && !same(words[0].text, BASH_NUMBER))
        visit_word(state, value_of(state, &words[0]), USE_SILENCE);
    const TestOperators *operators = must_fail ? &IF_TEST_MUST_FAIL : &IF_TEST_MUST_SUCCEED;
    for (size_t i = 0; i + 1 < operands.count; i++) {
        if (same(words[i].text, operators->emptiness))
            visit_word(state, value_of(state, &words[i + 1]), USE_SILENCE);
        if (i > 0 && bash_is_among(words[i].text, operators->equality))
            visit_equality(state, value_of(state, &words[i - 1]), value_of(state, &words[i + 1]));
        if (i > 0 && bash_is_among(words[i].text, operators->difference)) {
            visit_word(state, &words[i - 1], USE_PLAIN);
            visit_word(state, &words[i + 1], USE_PLAIN);
        }
    }
}

/* Whether the command's <(...) can be left alone, because the command fails by itself if a stream
 * is empty, or need not read a stream to its end. */
static bool judges_streams(const Substitutions *state, const BashCommand *command, Want want) {
    const char *name = bash_name(command);
    if (bash_is_among(name, "exec head read"))
        return true;
    if (want != WANT_SUCCESS)
        return false;
    if (!bash_is_among(name, "diff cmp"))
        return search_kind(command) != SEARCH_NONE;

    /* `diff <(a) <(b)` finds no difference if both fail. */
    size_t may_be_empty = 0;
    EACH (word, command->words)
        if (opening_of(state, word) == '<' || same(word->text, "/dev/null"))
            may_be_empty++;
    return may_be_empty < 2;
}

static void visit_words(Substitutions *state, // NOLINT(misc-no-recursion)
                        const BashWords *words, Use use, bool skips_streams) {
    EACH (word, *words) {
        if (use == USE_SILENCE)
            visit_word(state, value_of(state, word), use);
        else if (!skips_streams || opening_of(state, word) != '<')
            visit_word(state, word, use);
    }
}

static void visit_assignments(Substitutions *state, // NOLINT(misc-no-recursion)
                              const BashCommand *command) {
    const BashCommand *kept = bash_kept_substitution(command);
    EACH (assignment, command->assignments)
        EACH (substitution, assignment->substitutions)
            if (*substitution != kept)
                visit_substitution(state, *substitution, USE_PLAIN);
}

void substitutions_visit(Substitutions *state, // NOLINT(misc-no-recursion)
                         const BashCommand *command, Want want) {
    const char *name = bash_name(command);
    /* kill, rm and wait only tidy up, and check nothing. */
    if (want == WANT_EITHER || bash_is_among(name, "kill rm wait"))
        return;
    const BashWords operands = bash_test_operands(command);
    if (operands.count > 0) {
        visit_test(state, operands, want);
        return;
    }
    const bool is_loop = command->kind == BASH_LOOP;
    const bool reads_list = is_loop || bash_is_among(name, "mapfile readarray xargs");
    const Use of_input = reads_list ? USE_SILENCE : USE_PLAIN;
    const bool skips_streams = judges_streams(state, command, want);
    visit_assignments(state, command);
    visit_words(state, &command->words, is_loop ? USE_SILENCE : USE_PLAIN, skips_streams);
    visit_words(state, &command->inputs, of_input, skips_streams);
    visit_words(state, &command->strings, of_input, skips_streams);
    if (bash_is_among(name, DECLARATIONS))
        EACH (word, command->words)
            note_variable(state, word);
}

/* What is wanted of a command whose output is used. WANT_EITHER if status 1 is an answer, and
 * WANT_FAILURE if any status is. */
static Want want_of_source(const Substitutions *state, // NOLINT(misc-no-recursion)
                           const BashCommand *command, bool follows_calls) {
    const char *name = bash_name(command);
    const BashCommand *const *body = map_get(state->functions, name);
    if (body && follows_calls)
        return want_of_source(state, *body, false);
    const SearchKind kind = search_kind(command);
    if (kind == SEARCH_OPTIONAL || kind == SEARCH_BATCHED)
        return WANT_FAILURE;
    const bool asks = bash_is_assertion(command) || bash_is_among(name, "return " LOOKUPS);
    Want want = WANT_SUCCESS;
    if (kind == SEARCH_PLAIN || asks)
        want = WANT_EITHER;
    EACH (part, command->parts) {
        const Want own = want_of_source(state, *part, follows_calls);
        if (want != WANT_FAILURE && own != WANT_SUCCESS)
            want = own;
    }
    return want;
}

/* The command that has the substitution's status, if that can tell of an error; or NULL. */
static const BashCommand *source_of(const BashCommand *list) {
    const BashCommand *command = bash_last(list);
    if (command->kind == BASH_CHAIN && !has_fallback(command))
        command = bash_last_part(command);
    if (command->kind == BASH_CHAIN || !bash_can_fail(command))
        return NULL;
    return command;
}

MaskedErrors substitutions_masked_errors(Substitutions *state) {
    EACH (list, state->used) {
        const BashCommand *source = source_of(*list);
        if (!source || map_get(&state->silent, place_of(state, *list)))
            continue;
        const Want want = want_of_source(state, source, true);
        if (want != WANT_FAILURE)
            add(state, MASKED_OUTPUT, source, want);
    }
    return state->found;
}
