#include "policy/script/exit_status.h"

#include "base/map.h"
#include "policy/script/commands.h"

#include <string.h>

enum { DEEPEST = 1000 };

static const char CHAIN_CURE[] = "Add \"|| exit 1\", or give each command its own line. If the "
                                 "first is only a condition, write: if A; then B; fi";
static const char MESSAGE_CURE[] =
    "For a mere message, write: if A; then echo MESSAGE; fi. If A must succeed: A || { echo "
    "MESSAGE; exit 1; }. If it must fail, as a search for what is forbidden must: ! A || exit 1";

/* What the code around a command does with its status and its output. */
typedef struct {
    bool is_read;      /* its status is looked at, or becomes that of something that is */
    bool in_condition; /* bash ignores -e here, whatever `set` says */
    bool is_captured;  /* its output is the result that is wanted */
    bool is_optional;  /* the script lets it fail on purpose */
} Position;

typedef struct {
    const BashCommand *body;
    unsigned followed; /* a bit for each kind of call that has been followed into it */
} Function;

typedef struct {
    Pool *pool;
    const BashScript *script;
    BashFault *fault;
    BashOptions options;
    bool errexit_was_unset; /* by `set +e`, so the script means to let commands fail */
    Map functions;          /* by name */
    VEC(Function *) defined;
    size_t depth;
    const BashCommand
        *tolerated; /* the latest command whose failure is ignored because -e is off */
} Walk;

static bool walk_command(Walk *walk, const BashCommand *command, Position position);

static bool refuse(const Walk *walk, const BashCommand *command, const char *why,
                   const char *cure) {
    *walk->fault = (BashFault){{command->start, command->end}, why, cure};
    return false;
}

/* Applies options such as -euo pipefail, from `at` on. Gives the place of the first other word. */
static size_t apply_options(const Strings *arguments, size_t at, BashOptions *options,
                            bool *has_script) {
    for (; at < arguments->count; at++) {
        const char *option = arguments->items[at];
        const bool is_on = option[0] == '-';
        if ((!is_on && option[0] != '+') || same(option, "--"))
            return at + is_on;
        if (option[1] == '-')
            continue;
        const char *name = "";
        if (strpbrk(option, "oO") && at + 1 < arguments->count) {
            at++;
            name = arguments->items[at];
        }
        if (strchr(option, 'e') || same(name, "errexit"))
            options->errexit = is_on;
        if (same(name, "pipefail"))
            options->pipefail = is_on;
        *has_script |= strchr(option, 'c') != NULL;
    }
    return at;
}

size_t bash_skip_options(const Strings *arguments, BashOptions *options, bool *is_inline) {
    for (size_t i = 0; i < arguments->count; i++)
        if (bash_is_shell(arguments->items[i])) {
            options->errexit = false;
            options->pipefail = false;
            return apply_options(arguments, i + 1, options, is_inline);
        }
    return 0;
}

size_t bash_find_script(const Strings *arguments, BashOptions *options) {
    bool is_inline = false;
    const size_t place = bash_skip_options(arguments, options, &is_inline);
    return is_inline && place < arguments->count ? place : 0;
}

static void follow_set(Walk *walk, const BashCommand *command) {
    SCOPED_POOL(local);
    const Strings arguments = bash_arguments(local, command);
    const bool had_errexit = walk->options.errexit;
    bool unused = false;
    (void)apply_options(&arguments, 1, &walk->options, &unused);
    if (had_errexit != walk->options.errexit)
        walk->errexit_was_unset = had_errexit;
}

static bool stops_at_failure(const Walk *walk, Position position) {
    return walk->options.errexit && !position.in_condition;
}

/* Whether a program in this position is run for its status, and not for its output or its
 * effects. */
static bool wants_status(const Walk *walk, Position position) {
    return !position.is_captured && !position.is_optional && !walk->options.is_file;
}

/* Options that a subshell sets do not outlast it. */
static bool walk_in_subshell(Walk *walk, const BashCommand *command, Position position) {
    const BashOptions options = walk->options;
    const bool errexit_was_unset = walk->errexit_was_unset;
    const bool keeps_failures = walk_command(walk, command, position);
    walk->options = options;
    walk->errexit_was_unset = errexit_was_unset;
    return keeps_failures;
}

/* bash turns -e off inside $(...). */
static bool walk_substitutions(Walk *walk, const BashWords *words, Position position) {
    const bool errexit = walk->options.errexit;
    position.is_read = true;
    position.is_captured = true;
    walk->options.errexit = false;
    EACH (word, *words)
        EACH (substitution, word->substitutions)
            if (!walk_in_subshell(walk, *substitution, position))
                return false;
    walk->options.errexit = errexit;
    return true;
}

/* Follows a script that the command hands to a shell, as in `sh -c SCRIPT`. It is no fault if that
 * cannot be parsed, since it may be put together at run time. */
static bool walk_inner_script(const Walk *walk, const BashCommand *command, Position position) {
    const Strings arguments = bash_arguments(walk->pool, command);
    BashScript script;
    Walk inner = {.pool = walk->pool,
                  .script = &script,
                  .fault = walk->fault,
                  .options = walk->options,
                  .depth = walk->depth};
    const size_t place = bash_find_script(&arguments, &inner.options);
    if (place == 0 || bash_only_prints(command))
        return true;
    if (!bash_parse(walk->pool, arguments.items[place], &script, walk->fault))
        return true;
    position.is_read = true;
    position.in_condition = false;
    if (walk_command(&inner, script.root, position))
        return true;

    const char *quote = bash_quote(walk->pool, script.text, walk->fault->span);
    walk->fault->why =
        pool_printf(walk->pool, "runs a script in which %s %s", quote, walk->fault->why);
    walk->fault->span = (BashSpan){command->start, command->words.items[place - 1].end};
    return false;
}

/* Each function is followed once for each kind of call, so recursion ends. */
static bool walk_call(Walk *walk, Function *function, Position position) {
    unsigned kind = 0;
    if (stops_at_failure(walk, position))
        kind |= 1U;
    if (position.is_captured)
        kind |= 2U;
    if (position.is_optional)
        kind |= 4U;

    if (function->followed & (1U << kind))
        return true;
    function->followed |= 1U << kind;
    position.is_read = true;
    return walk_in_subshell(walk, function->body, position);
}

static bool check_status_kept(Walk *walk, const BashCommand *command, Position position) {
    if (position.is_read || position.is_optional || stops_at_failure(walk, position))
        return true;
    /* Where output is what is wanted, or after `set +e`, a program may be meant to fail. */
    const bool programs_may_fail =
        position.is_captured || walk->errexit_was_unset || walk->options.is_file;
    const bool is_lost = programs_may_fail ? bash_is_assertion(command) : bash_can_fail(command);
    if (bash_can_fail(command))
        walk->tolerated = command;
    if (!is_lost)
        return true;
    if (position.in_condition)
        return refuse(walk, command,
                      "can fail unnoticed: bash ignores -e in all that is run by a condition, "
                      "after \"!\", or before && or ||",
                      "Join the commands there with &&, or add \"|| exit 1\" to this one; in a "
                      "function, \"|| return 1\". If it may fail, add \"|| true\".");
    return refuse(walk, command, "can fail unnoticed, since the shell's option -e is off there",
                  "Start those commands with \"set -e\", or add \"|| exit 1\" to this one. If it "
                  "may fail, add \"|| true\".");
}

static bool walk_simple(Walk *walk, const BashCommand *command, Position position) {
    const char *name = bash_name(command);
    Function *function = map_get(&walk->functions, name);
    if (same(name, "set"))
        follow_set(walk, command);
    if (!walk_substitutions(walk, &command->assignments, position))
        return false;
    if (bash_is_find_exec(command) && wants_status(walk, position) && !command->writes_file)
        return refuse(walk, command, "succeeds even if the program that it runs fails",
                      "Write: find ... -print0 | xargs -0 -r -n 1 PROGRAM");
    if (function && !walk_call(walk, function, position))
        return false;
    if (!walk_inner_script(walk, command, position))
        return false;
    return check_status_kept(walk, command, position);
}

/* Whether it looks at the status of the command before it. */
static bool reads_status(const Walk *walk, const BashCommand *command) {
    if (command->kind == BASH_BRANCHES && command->words.count > 0)
        return same(command->words.items[0].text, "$?");
    if (command->conditions.count > 0)
        return reads_status(walk, command->conditions.items[0]);
    if (command->kind != BASH_SIMPLE)
        return command->parts.count > 0 && reads_status(walk, command->parts.items[0]);
    if (command->words.count == 1 && bash_is_among(bash_name(command), "exit return"))
        return true;
    return bash_holds(walk->script, command, "$?") ||
           bash_holds(walk->script, command, "PIPESTATUS");
}

/* `a & b & wait` succeeds whatever a and b do. */
static bool ends_in_background(const BashCommand *list) {
    size_t last = list->parts.count - 1;
    const BashCommand *command = list->parts.items[last];
    if (last > 0 && same(bash_name(command), "wait") && command->words.count == 1)
        command = list->parts.items[last - 1];
    return command->kind == BASH_BACKGROUND && bash_can_fail(command);
}

static bool is_message_or_set(const BashCommand *command) {
    return bash_only_prints(command) || same(bash_name(command), "set");
}

/* The command before the script's closing messages, if it can fail; else NULL. An example is a
 * script without `set -e` that runs the tests and then prints "Done". */
static const BashCommand *last_command_before_messages(const Walk *walk, const BashCommand *list) {
    const BashCommand *const *parts = list->parts.items;
    size_t count = list->parts.count;
    while (count > 0 && is_message_or_set(parts[count - 1]))
        count--;
    if (count == 0 || count == list->parts.count || reads_status(walk, parts[count]))
        return NULL;
    const BashCommand *last = parts[count - 1];
    const bool is_function = map_get(&walk->functions, bash_name(last)) != NULL;
    if (last->kind != BASH_SIMPLE || is_function || !bash_can_fail(last))
        return NULL;
    return last;
}

static bool walk_list(Walk *walk, const BashCommand *list, Position position) {
    for (size_t i = 0; i < list->parts.count; i++) {
        Position own = position;
        if (i + 1 < list->parts.count)
            own.is_read = reads_status(walk, list->parts.items[i + 1]);
        if (!walk_command(walk, list->parts.items[i], own))
            return false;
    }
    return true;
}

/* Whether the last command of a chain shows that the earlier ones are a condition. In `a && exit 1`
 * or `a && failed=1`, it is no fault if a fails. */
static bool reacts_to_condition(const Walk *walk, const BashCommand *command) {
    const BashCommand *last = bash_last(command);
    const Function *function = map_get(&walk->functions, bash_name(last));
    if (function)
        last = bash_last(function->body);
    const bool only_assigns = last->words.count == 0 && bash_is_housekeeping(last);
    return only_assigns || bash_is_among(bash_name(last), "exit return break continue false ((");
}

static bool check_chain(const Walk *walk, const BashCommand *chain, Position position) {
    const BashCommand *last = bash_last_part(chain);
    bool earlier_can_fail = false;
    for (size_t i = 0; i + 1 < chain->parts.count; i++)
        earlier_can_fail |= bash_can_fail(chain->parts.items[i]);
    const bool is_of_assertions = last->follows_and && bash_is_assertion(last);
    if (position.is_optional || !earlier_can_fail || (walk->options.is_file && !is_of_assertions))
        return true;
    if (last->follows_and && !position.is_read && !reacts_to_condition(walk, last))
        return refuse(walk, chain,
                      "can fail unnoticed: bash goes on when a command before && fails",
                      bash_only_prints(last) ? MESSAGE_CURE : CHAIN_CURE);
    const bool is_output_read = position.is_captured || walk->options.has_report;
    if (!last->follows_and && bash_only_prints(last) && !is_output_read)
        return refuse(walk, chain, "only prints a message when it fails, and then succeeds",
                      MESSAGE_CURE);
    return true;
}

static bool walk_chain(Walk *walk, const BashCommand *chain, Position position) {
    const BashCommand *last = bash_last_part(chain);
    Position earlier = position;
    earlier.is_read = true;
    earlier.in_condition = true;
    earlier.is_optional |= !last->follows_and && bash_is_among(bash_name(last), "true :");
    for (size_t i = 0; i + 1 < chain->parts.count; i++)
        if (!walk_command(walk, chain->parts.items[i], earlier))
            return false;
    if (!check_chain(walk, chain, position))
        return false;
    return walk_command(walk, last, position);
}

static bool walk_pipeline(Walk *walk, const BashCommand *pipeline, Position position) {
    const BashCommand *last = bash_last_part(pipeline);
    EACH (part, pipeline->parts) {
        Position own = position;
        own.is_read |= *part != last || stops_at_failure(walk, position);
        own.is_captured |= *part != last && !bash_is_filter(last);
        if (!walk_in_subshell(walk, *part, own))
            return false;
    }
    const bool is_wanted = wants_status(walk, position);
    const bool hides_status = !walk->options.pipefail && bash_is_filter(last);
    if (is_wanted && hides_status && bash_can_fail(pipeline))
        return refuse(walk, pipeline,
                      "has only the status of its last command, since pipefail is off there",
                      "Run it with bash -eo pipefail, as a script that is one string is run.");
    return true;
}

static bool walk_negation(Walk *walk, const BashCommand *negation, Position position) {
    if (!position.is_read && !position.is_optional)
        return refuse(walk, negation,
                      "can fail unnoticed: bash goes on after a command that starts with \"!\"",
                      "Add \"|| exit 1\" to it.");
    position.in_condition = true;
    return walk_command(walk, negation->parts.items[0], position);
}

static bool walk_background(Walk *walk, const BashCommand *background, Position position) {
    if (bash_is_assertion(background->parts.items[0]) && !position.is_read)
        return refuse(walk, background, "can fail unnoticed, since it runs in the background",
                      "Leave out the \"&\"; to join two commands, write &&.");
    position.is_read = true;
    return walk_in_subshell(walk, background->parts.items[0], position);
}

static bool walk_branches(Walk *walk, const BashCommand *command, Position position) {
    Position condition = position;
    condition.is_read = true;
    condition.in_condition = true;
    EACH (list, command->conditions) {
        /* A lone test in a condition is not followed. Even an empty output, from a substitution in
         * it that has failed, is one of the answers that it asks about. */
        const bool is_question = (*list)->parts.count == 1 && bash_is_assertion(bash_last(*list));
        if (!is_question && !walk_command(walk, *list, condition))
            return false;
    }
    EACH (list, command->parts)
        if (!walk_command(walk, *list, position))
            return false;
    return true;
}

/* A loop has the status of its last round only. */
static bool walk_loop(Walk *walk, const BashCommand *loop, Position position) {
    position.is_read = false;
    return walk_branches(walk, loop, position);
}

static void define_function(Walk *walk, const BashCommand *definition) {
    Function *function = POOL_NEW(walk->pool, Function);
    function->body = definition->parts.items[0];
    map_put(walk->pool, &walk->functions, definition->words.items[0].text, function);
    VEC_PUSH(walk->pool, &walk->defined, function);
}

static bool walk_kind(Walk *walk, const BashCommand *command, Position position) {
    switch (command->kind) {
    case BASH_SIMPLE:
        return walk_simple(walk, command, position);
    case BASH_LIST:
        return walk_list(walk, command, position);
    case BASH_CHAIN:
        return walk_chain(walk, command, position);
    case BASH_PIPELINE:
        return walk_pipeline(walk, command, position);
    case BASH_NEGATION:
        return walk_negation(walk, command, position);
    case BASH_BACKGROUND:
        return walk_background(walk, command, position);
    case BASH_SUBSHELL:
        /* Unlike a group, a subshell that fails stops the script. */
        position.is_read |= stops_at_failure(walk, position);
        return walk_in_subshell(walk, command->parts.items[0], position);
    case BASH_GROUP:
    case BASH_BRANCHES:
        return walk_branches(walk, command, position);
    case BASH_LOOP:
        return walk_loop(walk, command, position);
    case BASH_FUNCTION:
        define_function(walk, command);
        break;
    }
    return true;
}

static bool walk_command(Walk *walk, const BashCommand *command, Position position) {
    if (walk->depth >= DEEPEST)
        return refuse(walk, command, "is nested too deeply",
                      "Put the script in a file of its own.");
    walk->depth++;
    const bool keeps_failures = walk_kind(walk, command, position);
    walk->depth--;
    return keeps_failures;
}

bool bash_keeps_failures(Pool *pool, const BashScript *script, BashOptions options,
                         BashFault *fault) {
    Walk walk = {.pool = pool, .script = script, .fault = fault, .options = options};
    if (!walk_command(&walk, script->root, (Position){.is_read = true}))
        return false;

    const BashCommand *tolerated = walk.tolerated;
    /* Follow the functions that were never seen to be called: a call through a variable, `trap` or
     * `xargs` cannot be seen. */
    for (size_t i = 0; i < walk.defined.count; i++)
        if (!walk.defined.items[i]->followed &&
            !walk_call(&walk, walk.defined.items[i], (Position){0}))
            return false;

    const BashCommand *lost = last_command_before_messages(&walk, script->root);
    if (lost && lost == tolerated && !options.has_report)
        return refuse(&walk, lost, "can fail unnoticed: the script ends with a message's status",
                      "Put \"set -e\" before it. If it may fail, add \"|| true\".");
    if (script->root->parts.count > 0 && ends_in_background(script->root))
        return refuse(&walk, bash_last(script->root),
                      "ends the script without the status of what runs in the background",
                      "Leave out the \"&\", or save each $! and wait for it: wait \"$pid\"");
    return true;
}
