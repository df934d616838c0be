#include "examiner/script/substitutions.h"

#include "examiner/script/search_programs.h"
#include "policy/script/commands.h"

#include <string.h>

#define DECLARATIONS "local export declare typeset readonly"
/* They fail to say that there is nothing to print. */
#define LOOKUPS "tput tty printenv readlink"

/* What a use of a substitution makes of no output. */
typedef enum {
    USE_PLAIN,   /* that is not known */
    USE_SILENCE, /* the script passes on it */
} Use;

static void add(Outputs *outputs, AnswerKind kind, const BashCommand *command, Want want) {
    VEC_PUSH(outputs->pool, &outputs->answers, (Answer){kind, command, want});
}

static const char *place_of(const Outputs *outputs, const BashCommand *command) {
    return pool_printf(outputs->pool, "%zu", command->start);
}

static bool has_fallback(const BashCommand *command) {
    for (size_t i = 1; command->kind == BASH_CHAIN && i < command->parts.count; i++)
        if (!command->parts.items[i]->follows_and)
            return true;
    return false;
}

/* For the commands of a substitution. The parser limits the depth. */
static void visit_inside(Outputs *outputs, // NOLINT(misc-no-recursion)
                         const BashCommand *command, Use use) {
    const BashKind kind = command->kind;
    if (has_fallback(command) || kind == BASH_NEGATION || kind == BASH_BACKGROUND ||
        kind == BASH_FUNCTION)
        return;
    outputs_visit(outputs, command, use == USE_SILENCE ? WANT_FAILURE : WANT_SUCCESS);
    if (kind == BASH_SIMPLE && use == USE_SILENCE && bash_can_fail(command))
        add(outputs, ANSWER_SILENCE, command, WANT_EITHER);
    /* In `a && echo yes`, a is a question. */
    const bool asks = kind == BASH_CHAIN && bash_only_prints(bash_last_part(command));
    EACH (part, command->parts) {
        if (!asks)
            visit_inside(outputs, *part, use);
        else if (use == USE_SILENCE && (*part)->kind == BASH_SIMPLE && bash_can_fail(*part))
            add(outputs, ANSWER_FAILURE, *part, WANT_FAILURE);
    }
}

static void visit_substitution(Outputs *outputs, // NOLINT(misc-no-recursion)
                               const BashCommand *list, Use use) {
    const char *place = place_of(outputs, list);
    /* As in `$(./app; echo $?)`, the status is part of the output. */
    if (bash_holds(outputs->script, list, "$?") || map_get(&outputs->silent, place))
        return;
    if (use == USE_PLAIN && (outputs->is_asking || bash_expects_errors(outputs->script, list)))
        return;
    if (use == USE_SILENCE)
        (void)map_add(outputs->pool, &outputs->silent, place);
    else
        VEC_PUSH(outputs->pool, &outputs->used, list);
    visit_inside(outputs, list, use);
}

/* '<' or '>' for a process substitution. */
static char opening_of(const Outputs *outputs, const BashWord *word) {
    for (size_t at = word->start; at + 1 < word->end; at++) {
        const char *text = outputs->script->text + at;
        if (strchr("$`\"'", *text))
            break;
        if (starts_with(text, "<(") || starts_with(text, ">("))
            return *text;
    }
    return '\0';
}

static void visit_word(Outputs *outputs, // NOLINT(misc-no-recursion)
                       const BashWord *word, Use use) {
    const char opening = opening_of(outputs, word);
    if (opening == '>')
        return;
    /* A stream cannot be held back to see whether it is empty, so any failure counts. */
    EACH (substitution, word->substitutions)
        visit_substitution(outputs, *substitution, opening == '<' ? USE_SILENCE : use);
}

static void note_variable(Outputs *outputs, const BashWord *assignment) {
    const char *equals = strchr(assignment->text, '=');
    if (!equals)
        return;
    BashWord *value = POOL_NEW(outputs->pool, BashWord);
    *value = *assignment;
    value->text = equals + 1;
    /* As in `v=$(git describe 2>/dev/null)`, an empty value is then foreseen. */
    EACH (substitution, assignment->substitutions)
        if (bash_expects_errors(outputs->script, *substitution))
            value->substitutions.count = 0;
    const size_t length = (size_t)(equals - assignment->text);
    map_put(outputs->pool, &outputs->variables, pool_copy(outputs->pool, assignment->text, length),
            value);
}

void outputs_note_assignment(Outputs *outputs, const BashCommand *command) {
    EACH (assignment, command->assignments)
        note_variable(outputs, assignment);
}

/* For `$name`, the word that the variable was given; else `word` itself. */
static const BashWord *value_of(const Outputs *outputs, const BashWord *word) {
    if (word->text[0] != '$' || word->substitutions.count > 0)
        return word;
    const char *name = word->text + strspn(word->text, "${");
    const BashWord *value =
        map_get(&outputs->variables, pool_copy(outputs->pool, name, strcspn(name, "}")));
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
    return same(other->text, "") || same(other->text, BASH_OUTPUT) ||
           (same(other->text, "0") && is_count(word));
}

static void visit_equality(Outputs *outputs, // NOLINT(misc-no-recursion)
                           const BashWord *left, const BashWord *right) {
    if (equals_when_silent(left, right))
        visit_word(outputs, left, USE_SILENCE);
    if (equals_when_silent(right, left))
        visit_word(outputs, right, USE_SILENCE);
}

/* A test that wants a certain output, as `test "$(./app)" = 42` does, fails by itself on none. */
static void visit_test(Outputs *outputs, // NOLINT(misc-no-recursion)
                       BashWords operands, Want want) {
    bool must_fail = want == WANT_FAILURE;
    if (operands.count > 1 && same(operands.items[0].text, "!")) {
        operands.items++;
        operands.count--;
        must_fail = !must_fail;
    }
    const BashWord *words = operands.items;
    /* Arithmetic makes a number of nothing. */
    EACH (word, operands)
        if (same(word->text, BASH_NUMBER))
            visit_word(outputs, word, USE_PLAIN);
    if (operands.count == 1 && must_fail && !same(words[0].text, BASH_NUMBER))
        visit_word(outputs, value_of(outputs, &words[0]), USE_SILENCE);
    const char *emptiness = must_fail ? "-n" : "-z";
    const char *equality = must_fail ? "!= -ne -gt" : "= == -eq -le";
    const char *difference = must_fail ? "= == =~ -eq -ne -lt -le -gt -ge" : "!= -ne -lt -le";
    for (size_t i = 0; i + 1 < operands.count; i++) {
        if (same(words[i].text, emptiness))
            visit_word(outputs, value_of(outputs, &words[i + 1]), USE_SILENCE);
        if (i > 0 && bash_is_among(words[i].text, equality))
            visit_equality(outputs, value_of(outputs, &words[i - 1]),
                           value_of(outputs, &words[i + 1]));
        if (i > 0 && bash_is_among(words[i].text, difference)) {
            visit_word(outputs, &words[i - 1], USE_PLAIN);
            visit_word(outputs, &words[i + 1], USE_PLAIN);
        }
    }
}

/* Whether it fails by itself if a stream is empty, or need not read one to its end. */
static bool judges_streams(const Outputs *outputs, const BashCommand *command, Want want) {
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
        may_be_empty += opening_of(outputs, word) == '<' || same(word->text, "/dev/null");
    return may_be_empty < 2;
}

static void visit_words(Outputs *outputs, // NOLINT(misc-no-recursion)
                        const BashWords *words, Use use, bool skips_streams) {
    EACH (word, *words) {
        if (use == USE_SILENCE)
            visit_word(outputs, value_of(outputs, word), use);
        else if (!skips_streams || opening_of(outputs, word) != '<')
            visit_word(outputs, word, use);
    }
}

static void visit_assignments(Outputs *outputs, // NOLINT(misc-no-recursion)
                              const BashCommand *command) {
    const BashCommand *kept = bash_kept_substitution(command);
    EACH (assignment, command->assignments)
        EACH (substitution, assignment->substitutions)
            if (*substitution != kept)
                visit_substitution(outputs, *substitution, USE_PLAIN);
}

void outputs_visit(Outputs *outputs, // NOLINT(misc-no-recursion)
                   const BashCommand *command, Want want) {
    const char *name = bash_name(command);
    /* These tidy up, and check nothing. */
    if (want == WANT_EITHER || bash_is_among(name, "kill rm wait"))
        return;
    const BashWords operands = bash_test_operands(command);
    if (operands.count > 0) {
        visit_test(outputs, operands, want);
        return;
    }
    const bool goes_through = command->kind == BASH_LOOP;
    const bool reads_list = goes_through || bash_is_among(name, "mapfile readarray xargs");
    const Use of_input = reads_list ? USE_SILENCE : USE_PLAIN;
    const bool skips_streams = judges_streams(outputs, command, want);
    visit_assignments(outputs, command);
    visit_words(outputs, &command->words, goes_through ? USE_SILENCE : USE_PLAIN, skips_streams);
    visit_words(outputs, &command->inputs, of_input, skips_streams);
    visit_words(outputs, &command->strings, of_input, skips_streams);
    if (bash_is_among(name, DECLARATIONS))
        EACH (word, command->words)
            note_variable(outputs, word);
}

/* What is wanted of a command whose output is used. WANT_EITHER if status 1 is an answer, and
 * WANT_FAILURE if any status is. */
static Want want_of_source(const Outputs *outputs, // NOLINT(misc-no-recursion)
                           const BashCommand *command, bool follows_calls) {
    const char *name = bash_name(command);
    const BashCommand *const *body = map_get(outputs->functions, name);
    if (body && follows_calls)
        return want_of_source(outputs, *body, false);
    const SearchKind kind = search_kind(command);
    if (kind == SEARCH_OPTIONAL || kind == SEARCH_BATCHED)
        return WANT_FAILURE;
    const bool asks = bash_is_assertion(command) || bash_is_among(name, "return " LOOKUPS);
    Want want = kind == SEARCH_PLAIN || asks ? WANT_EITHER : WANT_SUCCESS;
    EACH (part, command->parts) {
        const Want own = want_of_source(outputs, *part, follows_calls);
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
    return command->kind != BASH_CHAIN && bash_can_fail(command) ? command : NULL;
}

Answers outputs_answers(Outputs *outputs) {
    EACH (list, outputs->used) {
        const BashCommand *source = source_of(*list);
        if (!source || map_get(&outputs->silent, place_of(outputs, *list)))
            continue;
        const Want want = want_of_source(outputs, source, true);
        if (want != WANT_FAILURE)
            add(outputs, ANSWER_OUTPUT, source, want);
    }
    return outputs->answers;
}
