#include "base/host_git.h"

#include <string.h>
#include <unistd.h>

/* Whether git may have set the variable for a hook, to describe that hook's repository or push. */
static bool is_from_hook(const char *variable) {
    static const char *const PREFIXES[] = {
        "GIT_DIR=",
        "GIT_WORK_TREE=",
        "GIT_INDEX_FILE=",
        "GIT_OBJECT_DIRECTORY=",
        "GIT_ALTERNATE_OBJECT_DIRECTORIES=",
        "GIT_QUARANTINE_PATH=",
        "GIT_NAMESPACE=",
        "GIT_COMMON_DIR=",
        "GIT_PUSH_OPTION_",
    };
    for (size_t i = 0; i < LENGTH(PREFIXES); i++)
        if (starts_with(variable, PREFIXES[i]))
            return true;
    return false;
}

static bool is_inherited(HostGitMode mode, const char *variable) {
    switch (mode) {
    case HOST_GIT_ISOLATED:
        return starts_with(variable, "PATH=");
    case HOST_GIT_AS_USER:
        return !starts_with(variable, "GIT_") || starts_with(variable, "GIT_CONFIG_");
    case HOST_GIT_IN_HOOK:
        return true;
    case HOST_GIT_WITH_REMOTE:
        return !is_from_hook(variable);
    }
    return false;
}

/* Whether the list has a variable with the same name. */
static bool is_overridden(const Strings *overrides, const char *variable) {
    const size_t through_equals = strcspn(variable, "=") + 1;
    EACH (override, *overrides)
        if (strncmp(*override, variable, through_equals) == 0)
            return true;
    return false;
}

static Strings overrides_for(Pool *pool, const HostGitCall *call) {
    Strings variables = {0};
    VEC_PUSH(pool, &variables, "GIT_TERMINAL_PROMPT=0");
    /* A replacement ref would make git show other content under a commit's ID. */
    VEC_PUSH(pool, &variables, "GIT_NO_REPLACE_OBJECTS=1");
    if (call->mode != HOST_GIT_WITH_REMOTE) {
        /* A partial clone fetches missing objects unasked, and a transport can run a program. The
         * empty list of protocols also stops a git that is too old for GIT_NO_LAZY_FETCH. */
        VEC_PUSH(pool, &variables, "GIT_NO_LAZY_FETCH=1");
        VEC_PUSH(pool, &variables, "GIT_ALLOW_PROTOCOL=");
    }
    if (call->mode == HOST_GIT_ISOLATED)
        VEC_PUSH(pool, &variables, "GIT_CONFIG_NOSYSTEM=1");
    EACH (variable, call->variables)
        VEC_PUSH(pool, &variables, *variable);
    return variables;
}

static char **variables_for(Pool *pool, const HostGitCall *call) {
    const Strings overrides = overrides_for(pool, call);
    Strings variables = {0};
    EACH (override, overrides)
        VEC_PUSH(pool, &variables, *override);
    for (char **ours = environ; *ours; ours++)
        if (is_inherited(call->mode, *ours) && !is_overridden(&overrides, *ours))
            VEC_PUSH(pool, &variables, *ours);
    return strings_terminated(pool, &variables);
}

static void add_option(Pool *pool, Strings *words, const char *option, const char *value) {
    VEC_PUSH(pool, words, option);
    VEC_PUSH(pool, words, value);
}

static Strings words_for(Pool *pool, const HostGitCall *call) {
    Strings words = {0};
    VEC_PUSH(pool, &words, "git");
    if (call->folder)
        add_option(pool, &words, "-C", call->folder);
    if (call->git_dir)
        add_option(pool, &words, "--git-dir", call->git_dir);

    add_option(pool, &words, "-c", "core.fsmonitor=false");
    add_option(pool, &words, "-c", "gc.autoDetach=false");
    if (call->mode != HOST_GIT_AS_USER)
        add_option(pool, &words, "-c", "core.hooksPath=/dev/null");

    EACH (word, call->words)
        VEC_PUSH(pool, &words, *word);
    return words;
}

bool host_git_run(Pool *pool, const HostGitCall *call, Exit *exit, Error *error) {
    SCOPED_POOL(local);
    const Launch launch = {
        .program = "git",
        .words = words_for(local, call),
        .variables = variables_for(local, call),
        .input = call->input,
        .input_fd = call->input_fd,
        .account = call->account,
    };
    return process_run(pool, &launch, exit, error);
}

const char *host_git_first_line(Pool *pool, const Buf *output) {
    return pool_copy(pool, output->data, strcspn(output->data, "\n"));
}
