#include "builder/git/plumbing.h"

#include <stdlib.h>

bool plumbing_run(Pool *pool, const AgentGit *git, const char *words, const int *input, Exit *exit,
                  Error *error) {
    const Strings variables =
        strings_split(pool,
                      pool_printf(pool,
                                  "PATH=%s\nGIT_ALLOW_PROTOCOL=\nGIT_NO_LAZY_FETCH=1\nGIT_CONFIG_"
                                  "NOSYSTEM=1\nGIT_NO_REPLACE_OBJECTS=1\n"
                                  "GIT_COMMITTER_NAME=warrant\nGIT_COMMITTER_EMAIL=warrant@invalid",
                                  getenv("PATH") ? getenv("PATH") : "/usr/bin:/bin"),
                      '\n');
    Launch launch = {
        .program = "git", .variables = strings_terminated(pool, &variables), .input_fd = input};
    const Strings given = strings_split(pool, words, '\t');
    const char *const fixed[] = {"git",
                                 "-C",
                                 git->workspace,
                                 "--git-dir",
                                 git->real.own,
                                 "-c",
                                 "core.fsmonitor=false",
                                 "-c",
                                 "core.hooksPath=/dev/null"};
    for (size_t i = 0; i < LENGTH(fixed); i++)
        VEC_PUSH(pool, &launch.words, fixed[i]);
    EACH (word, given)
        VEC_PUSH(pool, &launch.words, *word);
    return process_run(pool, &launch, exit, error);
}

bool plumbing_ask(Pool *pool, const AgentGit *git, const char *words, const char **answer,
                  Error *error) {
    Exit exit;
    if (!plumbing_run(pool, git, words, NULL, &exit, error))
        return false;
    if (exit.status > 1)
        return FAIL(error, "git, in %s: %s", git->workspace, exit.err.data);
    if (exit.out.size > 0 && exit.out.data[exit.out.size - 1] == '\n')
        buf_set_size(&exit.out, exit.out.size - 1);
    *answer = exit.out.data;
    return true;
}

bool plumbing_tell(const AgentGit *git, const char *words, const int *input, Error *error) {
    SCOPED_POOL(local);
    Exit exit;
    return plumbing_run(local, git, words, input, &exit, error) &&
           (exit.status == 0 || FAIL(error, "git, in %s: %s", git->workspace, exit.err.data));
}
