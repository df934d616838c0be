#include "examiner/script/masked_errors.h"

#include "base/map.h"
#include "examiner/script/search_programs.h"
#include "examiner/script/substitutions.h"
#include "policy/script/commands.h"
#include "policy/script/exit_status.h"

enum { DEEPEST = 1000 };

typedef struct {
    Pool *pool;
    const BashScript *script;
    MaskedErrors found;
    Map added;       /* the commands in `found`, by their place in the script */
    Map functions;   /* the body of each function, by its name */
    Map followed;    /* the calls that were followed: by name, and by name and Want */
    Strings defined; /* the names of the functions, in order */
    Substitutions substitutions;
    size_t depth;
} Walk;

static void visit(Walk *walk, const BashCommand *command, Want want);

static void add(Walk *walk, MaskedKind kind, const BashCommand *command, Want want) {
    const char *key = pool_printf(walk->pool, "%zu %d", command->start, kind == MASKED_SCRIPT);
    if (map_add(walk->pool, &walk->added, key))
        VEC_PUSH(walk->pool, &walk->found,
                 (MaskedError){.kind = kind, .command = command, .want = want});
}

static const BashCommand *body_of(const Walk *walk, const char *function) {
    const BashCommand *const *body = map_get(&walk->functions, function);
    return body ? *body : NULL;
}

static Want opposite(Want want) {
    if (want == WANT_EITHER)
        return want;
    return want == WANT_SUCCESS ? WANT_FAILURE : WANT_SUCCESS;
}

/* How clearly a branch treats the way to it as a failure, from least to most. */
typedef enum {
    REACTION_NONE,
    REACTION_NOTES, /* it sets or counts something, as in `bad=1` */
    REACTION_FAILS,
} Reaction;

static Reaction reaction_of_simple(const BashCommand *command) {
    const char *name = bash_name(command);
    const char *argument = command->words.count > 1 ? command->words.items[1].text : "0";
    if (bash_is_among(name, "exit return"))
        return same(argument, "0") ? REACTION_NONE : REACTION_FAILS;

    /* fail, die, fatal and abort are usual names of functions, which may come from another file. */
    if (bash_is_among(name, "false fail die fatal abort") || starts_with(argument, "not ok"))
        return REACTION_FAILS;
    const bool only_assigns = command->kind == BASH_SIMPLE && command->words.count == 0;
    if (only_assigns || bash_is_among(name, "(( let"))
        return REACTION_NOTES;
    return REACTION_NONE;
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
    if (reaction == REACTION_NOTES && ends_wait)
        return REACTION_NONE;
    return reaction;
}

/* Whether the branch ends with `exit 0`. */
static bool passes_at_once(const BashCommand *branch) {
    if (!branch)
        return false;
    const BashCommand *last = bash_last(branch);
    if (!same(bash_name(last), "exit") || last->words.count != 2)
        return false;
    return same(last->words.items[1].text, "0");
}

static bool mentions_failure(const Walk *walk, const BashCommand *branch) {
    static const char *const WORDS[] = {"fail", "FAIL", "err", "ERR",    "found", "FOUND",
                                        "bad",  "BAD",  "rc=", "status", "ret"};
    if (!branch)
        return false;
    for (size_t i = 0; i < LENGTH(WORDS); i++)
        if (bash_holds(walk->script, branch, WORDS[i]))
            return true;
    return false;
}

/* A search in batches succeeds if all match, and is rewritten to succeed if any does. That must
 * not happen to `if xargs -n 1 grep -q Copyright; then ok=1; fi`. */
static bool may_want_all(const Walk *walk, const BashCommand *condition,
                         const BashCommand *on_success) {
    const BashScript *script = walk->script;
    const bool is_batched =
        bash_holds(script, condition, "xargs") || bash_holds(script, condition, "-exec");
    return is_batched && !mentions_failure(walk, on_success);
}

/* What is wanted of a condition, judging by what follows its success and its failure. */
static Want want_of(const Walk *walk, const BashCommand *condition, const BashCommand *on_success,
                    const BashCommand *on_failure) {
    const Reaction to_success = reaction_of(walk, on_success, true);
    const Reaction to_failure = reaction_of(walk, on_failure, true);
    /* `if tool --version 2>/dev/null; then has_tool=1; fi` expects errors. */
    const bool expects_errors = bash_expects_errors(walk->script, condition);
    const bool needs_proof = expects_errors || may_want_all(walk, condition, on_success);
    const Reaction least = needs_proof ? REACTION_FAILS : REACTION_NOTES;
    if (to_success >= least && to_success >= to_failure)
        return WANT_FAILURE;
    if (to_failure >= least)
        return WANT_SUCCESS;
    if (expects_errors)
        return WANT_EITHER;
    if (passes_at_once(on_success))
        return WANT_SUCCESS;
    if (passes_at_once(on_failure))
        return WANT_FAILURE;
    return WANT_EITHER;
}

static void visit_call(Walk *walk, const char *name, Want want) {
    const BashCommand *body = body_of(walk, name);
    if (!body)
        return;

    /* A body is visited once for each Want, which also ends the walk of a recursive function. */
    const bool is_new =
        map_add(walk->pool, &walk->followed, pool_printf(walk->pool, "%s %d", name, want));
    if (!is_new)
        return;
    (void)map_add(walk->pool, &walk->followed, name);
    visit(walk, body, want);
}

static void visit_simple(Walk *walk, const BashCommand *command, Want want) {
    const char *name = bash_name(command);
    const Strings words = bash_arguments(walk->pool, command);
    visit_call(walk, name, want);
    if (bash_find_script(&words, &(BashOptions){0}) > 0 && !bash_only_prints(command))
        add(walk, MASKED_SCRIPT, command, want);
    if (want == WANT_EITHER)
        return;
    if (want == WANT_FAILURE && words.count > 0)
        add(walk, MASKED_FAILURE, command, want);
    const BashCommand *kept = bash_kept_substitution(command);
    if (kept)
        visit(walk, kept, want);
}

/* Whether the pipeline ends in a search that stops reading at its first match, as in
 * `make test | grep -q PASSED`. It does not count if a writer may never end by itself. */
static bool is_left_early(const BashCommand *pipeline) {
    const BashCommand *last = bash_last_part(pipeline);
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
    for (size_t i = 0; i < pipeline->parts.count; i++) {
        if (is_search && i != decider) {
            add(walk, MASKED_FEEDER, parts[i], want);
            substitutions_visit(&walk->substitutions, parts[i], want);
        } else {
            visit(walk, parts[i], want);
        }
    }
    if (want != WANT_FAILURE && is_left_early(pipeline))
        add(walk, MASKED_EARLY, bash_last_part(pipeline), want);
}

static void visit_chain(Walk *walk, const BashCommand *chain, Want want) {
    const BashCommand *on_success = NULL;
    const BashCommand *on_failure = NULL;
    for (size_t i = chain->parts.count; i-- > 0;) {
        const BashCommand *part = chain->parts.items[i];
        Want own = want_of(walk, part, on_success, on_failure);
        /* A part that no "||" follows gives its failure to the chain. And a chain of only "||"
         * fails only if every part does. In both cases the part must do what the chain must. */
        const bool fails_the_chain = !on_failure;
        const bool must_fail_too = want == WANT_FAILURE && !on_success;
        if (own == WANT_EITHER && (fails_the_chain || must_fail_too))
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
    const BashCommand *otherwise = parts->count > count ? bash_last_part(command) : NULL;
    for (size_t i = 0; i < count; i++) {
        const BashCommand *condition = command->conditions.items[i];
        visit(walk, condition, want_of(walk, condition, parts->items[i], otherwise));
    }
    EACH (part, *parts)
        visit(walk, *part, want);
}

static void visit_list(Walk *walk, const BashCommand *list, Want want) {
    EACH (part, list->parts) {
        const bool is_last = *part == bash_last_part(list);
        visit(walk, *part, is_last ? want : WANT_SUCCESS);
        if (is_last || (*part)->words.count > 0)
            continue;
        const bool is_status_read_next = bash_holds(walk->script, part[1], "$?");
        if (!is_status_read_next)
            substitutions_note_assignment(&walk->substitutions, *part);
    }
}

static void define_function(Walk *walk, const BashCommand *definition) {
    const char *name = definition->words.items[0].text;
    map_put(walk->pool, &walk->functions, name, definition->parts.items);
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
        visit_list(walk, command, want);
        break;
    case BASH_CHAIN:
        visit_chain(walk, command, want);
        break;
    case BASH_PIPELINE:
        visit_pipeline(walk, command, want);
        break;
    case BASH_NEGATION:
        visit(walk, bash_last_part(command), opposite(want));
        break;
    case BASH_BRANCHES:
        visit_branches(walk, command, want);
        break;
    case BASH_LOOP:
        /* A condition only asks: `while ! grep -q ready log` may start before the log does. */
        EACH (condition, command->conditions)
            visit(walk, *condition, WANT_EITHER);
        visit(walk, bash_last_part(command), WANT_SUCCESS);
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
    const bool was_asking = walk->substitutions.is_asking;
    const bool waits = command->kind == BASH_LOOP && bash_holds(walk->script, command, "sleep");
    substitutions_visit(&walk->substitutions, command, want);
    walk->substitutions.is_asking |= want == WANT_EITHER || waits;
    walk->depth++;
    visit_kind(walk, command, want);
    walk->depth--;
    walk->substitutions.is_asking = was_asking;
}

MaskedErrors masked_errors_find(Pool *pool, const BashScript *script, Want want) {
    Walk walk = {.pool = pool, .script = script};
    walk.substitutions =
        (Substitutions){.pool = pool, .script = script, .functions = &walk.functions};
    visit(&walk, script->root, want);
    /* A function that seems never to be called may be called through a variable or from another
     * file. */
    for (size_t i = 0; i < walk.defined.count; i++)
        if (!map_get(&walk.followed, walk.defined.items[i]))
            visit_call(&walk, walk.defined.items[i], WANT_SUCCESS);
    const MaskedErrors in_substitutions = substitutions_masked_errors(&walk.substitutions);
    EACH (masked, in_substitutions)
        add(&walk, masked->kind, masked->command, masked->want);
    return walk.found;
}
