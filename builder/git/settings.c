#include "builder/git/settings.h"

#include "base/path.h"
#include "policy/separation.h"

#include <stdlib.h>
#include <string.h>

#define CARRIED "^core\\.(autocrlf|eol|filemode|symlinks|ignorecase|sparsecheckout(cone)?)$"
#define FILTERS "^filter\\..+\\.(clean|process)$"

/* Stands in for each of the user's clean filters. If a file still has the modification time that
 * the index records, this gives the index's content, so that the file counts as unchanged. Any
 * other file passes through as it is. */
static const char CLEAN[] =
    "git --literal-pathspecs ls-files --debug -- %f | "
    "grep -qx ..mtime:.$(date -r ./%f +%s):$(expr $(date -r ./%f +%N) + 0) && "
    "git cat-file blob :0:%f || cat";

/* `setting` is "KEY\nVALUE", or only "KEY" for true. One that would need quoting is left out. */
static void add_setting(Buf *config, const char *setting) {
    SCOPED_POOL(local);
    const char *key_end = strchrnul(setting, '\n');
    const char *key = pool_copy(local, setting, (size_t)(key_end - setting));
    const char *value = *key_end ? key_end + 1 : "true";
    const char *name = strchrnul(key, '.') + 1; /* what follows the section */

    if (starts_with(key, "core.") && !strpbrk(value, "\n\"\\")) {
        buf_printf(config, "[core]\n%s = %s\n", name, value);
    } else if (starts_with(key, "filter.") && !strpbrk(name, "\"\\")) {
        const int filter_name_length = (int)(strrchr(key, '.') - name);
        buf_printf(config, "[filter \"%.*s\"]\nclean = %s\n", filter_name_length, name, CLEAN);
    }
}

bool settings_add_content(const AgentGit *git, Buf *config, Error *error) {
    SCOPED_POOL(local);
    const GitCall call = {.words = "config -z --get-regexp " CARRIED "|" FILTERS,
                          .as_user = true,
                          .may_find_none = true};
    Buf out;
    if (!plumbing_run(local, git, call, &out, error))
        return false;

    const Strings settings = plumbing_fields(local, &out);
    EACH (setting, settings)
        add_setting(config, *setting);
    return true;
}

/* Whether the agent may see a file's content. The path must not lead through a link that an earlier
 * agent could have made, nor to a file of the control side. */
static bool may_show(const Stage *stage, const char *path) {
    SCOPED_POOL(local);
    const Strings private_paths = separation_private_paths(local, stage->project);
    const char *real = NULL;
    Error ignored;
    if (!path_resolve(local, path, &real, &ignored))
        return false;

    const bool has_link = !same(real, path_normalize(local, path));
    EACH (live, stage->plan.live)
        if (has_link && path_crosses(path, live->mount.source))
            return false;
    EACH (hidden, private_paths)
        if (path_within(real, *hidden))
            return false;
    return true;
}

static const char *usual_ignore_file(Pool *pool) {
    const char *folder = getenv("XDG_CONFIG_HOME");
    const char *home = getenv("HOME");
    if (folder && *folder)
        return pool_printf(pool, "%s/git/ignore", folder);
    return pool_printf(pool, "%s/.config/git/ignore", home ? home : "");
}

bool settings_add_ignored(const Stage *stage, const AgentGit *git, Buf *patterns, Error *error) {
    SCOPED_POOL(local);
    const GitCall call = {
        .words = "config -z --type=path core.excludesFile", .as_user = true, .may_find_none = true};
    Buf named;
    if (!plumbing_run(local, git, call, &named, error))
        return false;
    const char *file = named.size > 0 ? named.data : usual_ignore_file(local);
    const char *path = path_join(local, git->work_tree, file);
    if (!may_show(stage, path))
        return true;

    /* Git, too, carries on without an ignore file that it cannot read. */
    Buf text;
    Error ignored;
    if (file_read(local, path, MIB, &text, &ignored))
        buf_printf(patterns, "%s\n", text.data);
    return true;
}
