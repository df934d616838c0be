#include "examiner/script/answers.h"

#include "base/index.h"
#include "examiner/script/searches.h"
#include "policy/script/commands.h"
#include "policy/script/status.h"

enum { DEEPEST = 1000 };

typedef struct {
    Pool *pool;
    const BashScript *script;
    Answers answers;
    Index added;     /* by place in the script */
    Index functions; /* their bodies, by name */
    Index followed;  /* by name, and by name and what was wanted of the call */
    Strings defined;
    size_t depth;
} Walk;

static void visit(Walk *walk, const BashCommand *command, Want want);

static void add(Walk *walk, AnswerKind kind, const BashCommand *command, Want want) {
    const char *key = pool_printf(walk->pool, "%zu %d", command->start, kind == ANSWER_SCRIPT);
    if (index_add(walk->pool, &walk->added, key))
        VEC_PUSH(walk->pool, &walk->answers, (Answer){kind, command, want});
}

static const BashCommand *last_part(const BashCommand *command) {
    return command->parts.items[command->parts.count - 1];
}

static const BashCommand *body_of(const Walk *walk, const char *function) {
    const BashCommand *const *body = index_get(&walk->functions, function);
    return body ? *body : NULL;
}

static Want opposite(Want want) {
    if (want == WANT_EITHER)
        return want;
    return want == WANT_SUCCESS ? WANT_FAILURE : WANT_SUCCESS;
}

/* What a branch does about the answer that leads to it. Later ones are surer. */
typedef enum { REACTION_NONE, REACTION_NOTES, REACTION_FAILS } Reaction;

static Reaction reaction_of_simple(const BashCommand *command) {
    const char *name = bash_name(command);
    const char *argument = command->words.count > 1 ? command->words.items[1].text : "0";
    if (bash_is_among(name, "exit return"))
        return same(argument, "0") ? REACTION_NONE : REACTION_FAILS;
    /* The last four are usual names of functions, which may come from another file. */
    if (bash_is_among(name, "false fail die fatal abort") || starts_with(argument, "not ok"))
        return REACTION_FAILS;
    const bool only_assigns = command->kind == BASH_SIMPLE && command->words.count == 0;
    return only_assigns || bash_is_among(name, "(( let") ? REACTION_NOTES : REACTION_NONE;
}

static Reaction reaction_of(const Walk *walk, const BashCommand *command, bool follows_calls) {
    if (!command)
        return REACTION_NONE;
    const BashCommand *body = body_of(walk, bash_name(command));
    if (body && follows_calls)
        return reaction_of(walk, body, false);
    if (command->kind != BASH_LIST && command->kind != BASH_GROUP)
        return reaction_of_simple(command);
    Reaction reaction = REACTION_NONE;
    EACH (part, command->parts) {
        const Reaction own = reaction_of(walk, *part, follows_calls);
        if (own > reaction)
            reaction = own;
    }
    /* `ready=1; break` ends a wait, in which the file may not be there yet. */
    const bool ends_wait = same(bash_name(bash_last(command)), "break");
    return reaction == REACTION_NOTES && ends_wait ? REACTION_NONE : reaction;
}

/* What is wanted of a condition, judging by what follows its success and its failure. */
static Want want_of(const Walk *walk, const BashCommand *condition, const BashCommand *on_success,
                    const BashCommand *on_failure) {
    const Reaction to_success = reaction_of(walk, on_success, true);
    const Reaction to_failure = reaction_of(walk, on_failure, true);
    /* `if tool --version 2>/dev/null; then has_tool=1; fi` expects errors. */
    const bool expects_errors =
        bash_holds(walk->script, condition, "2>") || bash_holds(walk->script, condition, "&>");
    const Reaction least = expects_errors ? REACTION_FAILS : REACTION_NOTES;
    if (to_success >= least && to_success >= to_failure)
        return WANT_FAILURE;
    return to_failure >= least ? WANT_SUCCESS : WANT_EITHER;
}

static bool has_fallback(const BashCommand *chain) {
    for (size_t i = 1; i < chain->parts.count; i++)
        if (!chain->parts.items[i]->follows_and)
            return true;
    return false;
}

/* For the commands of a substitution. */
static void add_silent(Walk *walk, const BashCommand *list) {
    const BashCommand *command = bash_last(list);
    if (command->kind == BASH_CHAIN && !has_fallback(command))
        command = last_part(command);
    if (command->kind == BASH_SIMPLE)
        add(walk, ANSWER_SILENCE, command, WANT_EITHER);
    if (command->kind == BASH_PIPELINE)
        EACH (part, command->parts)
            add(walk, ANSWER_SILENCE, *part, WANT_EITHER);
}

static void add_silent_word(Walk *walk, const BashWord *word) {
    EACH (substitution, word->substitutions)
        add_silent(walk, *substitution);
}

static bool is_count(const BashWord *word) {
    if (word->substitutions.count != 1)
        return false;
    const BashCommand *command = bash_last(word->substitutions.items[0]);
    if (command->kind == BASH_PIPELINE)
        command = last_part(command);
    return same(bash_name(command), "wc") || search_kind(command) == SEARCH_PLAIN;
}

/* Whether `word` equals `other` when the commands in both give nothing. */
static bool equals_when_silent(const BashWord *word, const BashWord *other) {
    if (!same(word->text, BASH_OUTPUT))
        return false;
    return same(other->text, "") || same(other->text, BASH_OUTPUT) ||
           (same(other->text, "0") && is_count(word));
}

static void visit_test(Walk *walk, BashWords operands, Want want) {
    if (operands.count > 1 && same(operands.items[0].text, "!")) {
        operands.items++;
        operands.count--;
        want = opposite(want);
    }
    const BashWord *words = operands.items;
    if (operands.count == 1 && want == WANT_FAILURE)
        add_silent_word(walk, &words[0]);
    if (operands.count == 2 && same(words[0].text, want == WANT_FAILURE ? "-n" : "-z"))
        add_silent_word(walk, &words[1]);
    const char *passing = want == WANT_FAILURE ? "!= -ne -gt" : "= == -eq -le";
    if (operands.count != 3 || !bash_is_among(words[1].text, passing))
        return;
    if (equals_when_silent(&words[0], &words[2]))
        add_silent_word(walk, &words[0]);
    if (equals_when_silent(&words[2], &words[0]))
        add_silent_word(walk, &words[2]);
}

/* `diff <(a) <(b)` finds no difference if both fail. */
static void visit_comparison(Walk *walk, const BashCommand *command) {
    size_t outputs = 0;
    EACH (word, command->words)
        outputs += same(word->text, BASH_OUTPUT) && walk->script->text[word->start] == '<';
    if (outputs < 2)
        return;
    EACH (word, command->words)
        add_silent_word(walk, word);
}

static void visit_call(Walk *walk, const char *name, Want want) {
    const BashCommand *body = body_of(walk, name);
    if (!body ||
        !index_add(walk->pool, &walk->followed, pool_printf(walk->pool, "%s %d", name, want)))
        return;
    (void)index_add(walk->pool, &walk->followed, name);
    visit(walk, body, want);
}

static void visit_simple(Walk *walk, const BashCommand *command, Want want) {
    const char *name = bash_name(command);
    const Strings words = bash_arguments(walk->pool, command);
    visit_call(walk, name, want);
    if (bash_find_script(&words, &(BashOptions){0}) > 0 && !bash_only_prints(command))
        add(walk, ANSWER_SCRIPT, command, want);
    if (want == WANT_EITHER)
        return;
    visit_test(walk, bash_test_operands(command), want);
    if (want == WANT_SUCCESS && bash_is_among(name, "diff cmp"))
        visit_comparison(walk, command);
    if (want == WANT_FAILURE && words.count > 0)
        add(walk, ANSWER_FAILURE, command, want);
    /* An assignment alone has the status of its substitution. */
    if (words.count == 0)
        EACH (assignment, command->assignments)
            EACH (substitution, assignment->substitutions)
                visit(walk, *substitution, want);
}

/* As in `make test | grep -q PASSED`. A writer that may never end by itself is meant to be left. */
static bool is_left_early(const BashCommand *pipeline) {
    const BashCommand *last = last_part(pipeline);
    EACH (part, pipeline->parts) {
        const bool follows =
            bash_has_option(*part, 'f', "--follow") || bash_has_option(*part, 'F', "--follow");
        const bool is_endless = same(bash_name(*part), "yes") || follows;
        if (*part != last && ((*part)->kind != BASH_SIMPLE || is_endless))
            return false;
    }
    return search_kind(last) == SEARCH_PLAIN && bash_has_option(last, 'q', "--quiet");
}

/* In `! a | grep x | head`, grep gives the answer, and it is worth nothing if `a` has failed. */
static void visit_pipeline(Walk *walk, const BashCommand *pipeline, Want want) {
    const BashCommand *const *parts = pipeline->parts.items;
    size_t decider = pipeline->parts.count - 1;
    while (decider > 0 && bash_is_filter(parts[decider]))
        decider--;
    const bool is_search = want == WANT_FAILURE && search_kind(parts[decider]) != SEARCH_NONE;
    for (size_t i = 0; i < pipeline->parts.count; i++)
        if (is_search && i != decider)
            add(walk, ANSWER_SILENCE, parts[i], want);
        else
            visit(walk, parts[i], want);
    if (want != WANT_FAILURE && is_left_early(pipeline))
        add(walk, ANSWER_EARLY, last_part(pipeline), want);
}

static void visit_chain(Walk *walk, const BashCommand *chain, Want want) {
    const BashCommand *on_success = NULL;
    const BashCommand *on_failure = NULL;
    for (size_t i = chain->parts.count; i-- > 0;) {
        const BashCommand *part = chain->parts.items[i];
        Want own = want_of(walk, part, on_success, on_failure);
        /* Its failure is the chain's, or the chain fails only if all of its parts do. */
        if (own == WANT_EITHER && (!on_failure || (want == WANT_FAILURE && !on_success)))
            own = want;
        visit(walk, part, own);
        if (part->follows_and)
            on_success = part;
        else
            on_failure = part;
    }
}

static void visit_branches(Walk *walk, const BashCommand *command, Want want) {
    const BashCommands *parts = &command->parts;
    const size_t count = command->conditions.count;
    const BashCommand *otherwise = parts->count > count ? last_part(command) : NULL;
    for (size_t i = 0; i < count; i++) {
        const BashCommand *condition = command->conditions.items[i];
        visit(walk, condition, want_of(walk, condition, parts->items[i], otherwise));
    }
    EACH (part, *parts)
        visit(walk, *part, want);
}

static void define_function(Walk *walk, const BashCommand *definition) {
    const char *name = definition->words.items[0].text;
    index_put(walk->pool, &walk->functions, name, definition->parts.items);
    VEC_PUSH(walk->pool, &walk->defined, name);
}

static void visit_kind(Walk *walk, const BashCommand *command, Want want) {
    switch (command->kind) {
    case BASH_SIMPLE:
        visit_simple(walk, command, want);
        break;
    case BASH_LIST:
    case BASH_GROUP:
    case BASH_SUBSHELL:
        EACH (part, command->parts)
            visit(walk, *part, *part == last_part(command) ? want : WANT_SUCCESS);
        break;
    case BASH_CHAIN:
        visit_chain(walk, command, want);
        break;
    case BASH_PIPELINE:
        visit_pipeline(walk, command, want);
        break;
    case BASH_NEGATION:
        visit(walk, last_part(command), opposite(want));
        break;
    case BASH_BRANCHES:
        visit_branches(walk, command, want);
        break;
    case BASH_LOOP:
        /* Its condition only asks: `while ! grep -q ready log` may start before the log does. */
        EACH (condition, command->conditions)
            visit(walk, *condition, WANT_EITHER);
        visit(walk, last_part(command), WANT_SUCCESS);
        break;
    case BASH_FUNCTION:
        define_function(walk, command);
        break;
    case BASH_BACKGROUND:
        break;
    }
}

static void visit(Walk *walk, const BashCommand *command, Want want) {
    if (walk->depth >= DEEPEST)
        return;
    walk->depth++;
    visit_kind(walk, command, want);
    walk->depth--;
}

Answers answers_find(Pool *pool, const BashScript *script, Want want) {
    Walk walk = {.pool = pool, .script = script};
    visit(&walk, script->root, want);
    /* A call through a variable, or from another file, cannot be seen. */
    for (size_t i = 0; i < walk.defined.count; i++)
        if (!index_get(&walk.followed, walk.defined.items[i]))
            visit_call(&walk, walk.defined.items[i], WANT_SUCCESS);
    return walk.answers;
}
