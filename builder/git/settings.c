#include "builder/git/settings.h"

#include "base/path.h"
#include "policy/separation.h"

#include <stdlib.h>
#include <string.h>

#define CARRIED "^core\\.(autocrlf|eol|filemode|symlinks|ignorecase|sparsecheckout(cone)?)$"
#define FILTERS "^filter\\..+\\.(clean|process)$"

/* In the place of a filter: a file with the time that the index has for it is what the index has.
 */
static const char CLEAN[] =
    "git --literal-pathspecs ls-files --debug -- %f | "
    "grep -qx ..mtime:.$(date -r ./%f +%s):$(expr $(date -r ./%f +%N) + 0) && "
    "git cat-file blob :0:%f || cat";

bool settings_add_content(const AgentGit *git, Buf *config, Error *error) {
    SCOPED_POOL(local);
    const GitCall call = {.words = "config -z --get-regexp " CARRIED "|" FILTERS,
                          .as_user = true,
                          .may_find_none = true};
    Buf out;
    if (!plumbing_run(local, git, call, &out, error))
        return false;
    const Strings settings = plumbing_fields(local, &out);
    EACH (setting, settings) {
        const char *end = strchrnul(*setting, '\n');
        const char *key = pool_copy(local, *setting, (size_t)(end - *setting));
        const char *name = strchrnul(key, '.') + 1;
        const char *value = *end ? end + 1 : "true";
        if (starts_with(key, "core.") && !strpbrk(value, "\n\"\\"))
            buf_printf(config, "[core]\n%s = %s\n", name, value);
        else if (starts_with(key, "filter.") && !strpbrk(name, "\"\\"))
            buf_printf(config, "[filter \"%.*s\"]\nclean = %s\n", (int)(strrchr(key, '.') - name),
                       name, CLEAN);
    }
    return true;
}

/* Not by a link that an earlier agent may have made, and nothing of the control side. */
static bool may_show(const Stage *stage, const char *path) {
    SCOPED_POOL(local);
    const Strings private_paths = separation_private_paths(local, stage->project);
    const char *real = NULL;
    Error ignored;
    if (!path_resolve(local, path, &real, &ignored))
        return false;
    EACH (live, stage->plan.live)
        if (path_crosses(path, live->mount.source) && !same(real, path_normalize(local, path)))
            return false;
    EACH (hidden, private_paths)
        if (path_within(real, *hidden))
            return false;
    return true;
}

static const char *usual_ignore_file(Pool *pool) {
    const char *folder = getenv("XDG_CONFIG_HOME");
    const char *home = getenv("HOME");
    return folder && *folder ? pool_printf(pool, "%s/git/ignore", folder)
                             : pool_printf(pool, "%s/.config/git/ignore", home ? home : "");
}

bool settings_add_ignored(const Stage *stage, const AgentGit *git, Buf *patterns, Error *error) {
    SCOPED_POOL(local);
    const GitCall call = {
        .words = "config -z --type=path core.excludesFile", .as_user = true, .may_find_none = true};
    Buf named;
    Buf text;
    Error ignored; /* as git does without one that it cannot read */
    if (!plumbing_run(local, git, call, &named, error))
        return false;
    const char *path =
        path_join(local, git->work_tree, named.size > 0 ? named.data : usual_ignore_file(local));
    if (may_show(stage, path) && file_read(local, path, MIB, &text, &ignored))
        buf_printf(patterns, "%s\n", text.data);
    return true;
}
