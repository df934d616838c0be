#include "builder/git/killed_run.h"

#include "base/digest.h"
#include "base/path.h"
#include "base/text.h"
#include "builder/git/messages.h"

#include <string.h>
#include <unistd.h>

static const char *note_path(Pool *pool, const char *home, const char *workspace) {
    const Digest name = digest_of(workspace, strlen(workspace));
    return pool_printf(pool, "%s/builds/%s", home, digest_hex(&name));
}

bool killed_run_check(const char *home, const char *workspace, const NestedRepos *nested_repos,
                      Error *error) {
    SCOPED_POOL(local);
    const char *path = note_path(local, home, workspace);
    Strings unknown = {0};
    Buf text;
    if (!file_exists(path))
        return true;
    if (!file_read(local, path, GIB, &text, error))
        return false;

    const Strings known = strings_split(local, text.data, '\n');
    EACH (repo, *nested_repos)
        if (!strings_has(&known, text_percent_encode(local, repo->path)))
            VEC_PUSH(local, &unknown, repo->path);
    if (unknown.count == 0)
        return true;

    error_set(error,
              "an earlier run in %s did not end properly, and its agent may have made these git "
              "repositories: %s",
              workspace, notes_list(local, &unknown));
    return FAIL_ADVISING(error,
                         "Run no git in them, since it would run what their settings name. Delete "
                         "them; or if they are yours, delete %s.",
                         path);
}

bool killed_run_note(const char *home, const char *workspace, const NestedRepos *nested_repos,
                     Error *error) {
    SCOPED_POOL(local);
    const char *path = note_path(local, home, workspace);
    Buf text = buf_new(local);
    EACH (repo, *nested_repos)
        buf_printf(&text, "%s\n", text_percent_encode(local, repo->path));
    if (!folder_make(path_parent(local, path), 0700, error))
        return false;
    return file_save(path, &text, 0600, DRAFT_REPLACE, error);
}

void killed_run_forget(const char *home, const char *workspace) {
    SCOPED_POOL(local);
    /* If the note stays, the worst that follows is that the next run stops to ask the user. */
    (void)unlink(note_path(local, home, workspace));
}
