#include "policy/stray_checks.h"

#include "base/path.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <string.h>

/* How many levels of subfolders are searched. The project's root may be that of a large repository,
 * so only one level below it is. */
enum { BELOW_ROOT = 1, BELOW_CHECKS = 32 };

static bool matches_name(const char *pattern, const char *name) {
    return fnmatch(pattern, name, FNM_CASEFOLD | FNM_EXTMATCH) == 0;
}

/* Whether the YAML has the form of a manifest. The file's name is not enough: other tools use it
 * too, and a check may have such a file as its data. */
static bool lists_checks(const Node *root) {
    const Node *list = root->kind == NODE_LIST ? root : yaml_member(root, "checks");
    for (size_t i = 0; list && i < schema_item_count(list); i++) {
        const Node *item = schema_item(list, i);
        if (yaml_member(item, "covers") && yaml_member(item, "run"))
            return true;
    }
    return false;
}

static bool is_manifest(const char *path) {
    SCOPED_POOL(local);
    const bool is_named_so =
        matches_name("check?(s)?(.@(yaml|yml|json))?(.txt|.yaml)", path_name(path));
    Buf text;
    Error unreadable;
    if (!is_named_so && !matches_name("*.y?(a)ml", path_name(path)))
        return false;
    if (!file_read(local, path, YAML_LARGEST_FILE, &text, &unreadable))
        return false;
    const bool mentions_covers = strstr(text.data, "covers:") || strstr(text.data, "\"covers\"");
    if (!is_named_so && !mentions_covers)
        return false;
    const Node *root = NULL;
    if (yaml_parse(local, path, &text, &root, &unreadable))
        return lists_checks(root);

    /* It is not valid YAML, so its name and its words must decide. */
    return is_named_so && mentions_covers;
}

static bool is_check_folder(const Project *project, const char *folder) {
    return same(folder, project->public_folder.real) || same(folder, project->holdout_folder.real);
}

/* The builder's files, the ledger's, and those of another project are not this one's checks. */
static bool is_foreign(const Project *project, const char *folder) {
    SCOPED_POOL(local);
    EACH (control, project->controls)
        if (same(folder, control->real))
            return true;
    if (project->workspace.real && same(folder, project->workspace.real))
        return true;
    if (same(folder, project->ledger.real) || path_name(folder)[0] == '.')
        return true;
    return file_exists(path_join(local, folder, POLICY_FILE));
}

static bool refuse_stray(const Project *project, const char *path, Error *error) {
    const Policy *policy = &project->baseline.policy;
    error_set(error, "%s:1: the checks in this file would never run", path);
    return FAIL_ADVISING(error,
                         "Only %s/" MANIFEST_FILE " and %s/" MANIFEST_FILE
                         " are read. Move the checks there, or name their folder under \"checks\" "
                         "in " POLICY_FILE ". To set the file aside, add .off to its name.",
                         policy->public_folder, policy->holdout_folder);
}

/* A folder that is absent or unreadable is reported when it is loaded, if it is a check folder. */
static bool search_folder(const Project *project, const char *folder, size_t levels, Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int fd = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    Strings names = {0};
    if (fd < 0 || !folder_list(local, fd, TREE_MOST_NAMES, &names))
        return true;
    strings_sort(&names);
    EACH (name, names) {
        const char *path = path_join(local, folder, *name);
        struct stat status;
        if (fstatat(fd, *name, &status, AT_SYMLINK_NOFOLLOW) != 0)
            continue;
        if (!S_ISDIR(status.st_mode)) {
            const bool is_read = same(*name, MANIFEST_FILE) && is_check_folder(project, folder);
            if (!is_read && is_manifest(path))
                return refuse_stray(project, path, error);
        } else if (levels > 0 && !is_check_folder(project, path) && !is_foreign(project, path)) {
            const bool is_for_checks =
                matches_name("check?(s)", *name) && same(folder, project->root);
            if (!search_folder(project, path, is_for_checks ? BELOW_CHECKS : levels - 1, error))
                return false;
        }
    }
    return true;
}

bool stray_checks_refuse_unread(const Project *project, Error *error) {
    SCOPED_POOL(local);
    const char *const folders[] = {project->public_folder.real, project->holdout_folder.real};
    const char *searched = path_join(local, project->root, "checks");
    for (size_t i = 0; i < LENGTH(folders); i++) {
        if (!search_folder(project, folders[i], BELOW_CHECKS, error))
            return false;
        /* Outside the control side, the folders beside this one may be another project's. */
        const char *parent = path_parent(local, folders[i]);
        const bool is_below_root =
            path_within(parent, project->root) && !same(parent, project->root);
        if (!is_below_root || same(parent, searched))
            continue;
        if (!search_folder(project, parent, BELOW_CHECKS, error))
            return false;
        searched = parent;
    }
    return search_folder(project, project->root, BELOW_ROOT, error);
}
