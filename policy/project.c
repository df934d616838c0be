#include "policy/project.h"

#include "base/path.h"
#include "base/text.h"
#include "policy/policy_read.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *nonempty_variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool user_home(const char **home, Error *error) {
    *home = nonempty_variable("HOME");
    if (!*home) {
        const struct passwd *user = getpwuid(geteuid());
        if (user)
            *home = user->pw_dir;
    }
    if (!*home || **home != '/')
        return FAIL(error, "HOME is not set to an absolute path");
    return true;
}

bool place_find(Pool *pool, const char *from, const char *path, Place *place, Error *error) {
    if (same(path, "~") || starts_with(path, "~/")) {
        if (!user_home(&from, error))
            return false;
        path = pool_printf(pool, ".%s", path + 1);
    }
    place->named = path_join(pool, from, path);
    return path_resolve(pool, place->named, &place->real, error);
}

/* An XDG base folder, which counts only if it is absolute. */
static const char *xdg_folder(Pool *pool, const char *name, const char *otherwise) {
    const char *base = nonempty_variable(name);
    if (!base || base[0] != '/')
        base = otherwise;
    return path_join(pool, base, "warrant");
}

static bool find_trusted_key(Pool *pool, const char *here, const char *trust, Project *project,
                             Error *error) {
    if (strstr(trust, "-----"))
        return FAIL(error, "WARRANT_TRUST must name a file or a digest, not hold the key");

    Digest *pin = POOL_NEW(pool, Digest);
    if (digest_parse_typed(trust, pin)) {
        project->pin = pin;
        return true;
    }
    if (starts_with(trust, "sha256:"))
        return FAIL(error, "WARRANT_TRUST needs all 64 digits of a digest");
    return place_find(pool, here, trust, &project->trusted_key, error);
}

static bool find_named_keys(Pool *pool, const char *here, Project *project, Error *error) {
    const char *machine = nonempty_variable("WARRANT_MACHINE_KEY");
    const char *trust = nonempty_variable("WARRANT_TRUST");
    /* The message does not quote the variable, which may hold a secret key by mistake. */
    if (machine && access(machine, F_OK) != 0)
        return FAIL(error, "WARRANT_MACHINE_KEY must name a file that exists, not hold the key");
    if (trust && !find_trusted_key(pool, here, trust, project, error))
        return false;
    if (!machine)
        return true;
    return place_find(pool, here, machine, &project->machine_key, error);
}

/* WARRANT_HOME moves the cache as well as the keys, since people set it where the user's home
 * folder cannot be used. */
static bool find_warrant_places(Pool *pool, Project *project, Error *error) {
    const char *chosen = nonempty_variable("WARRANT_HOME");
    const char *here = NULL;
    const char *home = NULL;
    const char *cache = NULL;
    if (chosen) {
        home = chosen;
        cache = path_join(pool, chosen, "cache");
    } else {
        home = xdg_folder(pool, "XDG_CONFIG_HOME", "~/.config");
        cache = xdg_folder(pool, "XDG_CACHE_HOME", "~/.cache");
    }

    if (!path_resolve(pool, ".", &here, error))
        return false;
    if (!place_find(pool, here, home, &project->home, error))
        return false;
    if (!place_find(pool, here, cache, &project->cache, error))
        return false;
    return find_named_keys(pool, here, project, error);
}

static bool add_mounts(Pool *pool, const Project *project, const Strings *paths, bool on_path,
                       Mounts *mounts, Error *error) {
    const char *from = project->root;
    if (!from && !path_resolve(pool, ".", &from, error))
        return false;
    EACH (path, *paths) {
        Mount mount = {.on_path = on_path};
        if (!place_find(pool, from, *path, &mount.place, error))
            return false;
        const char *below = path_normalize(pool, *path + 1) + 1;
        if (starts_with(*path, "~/") && *below)
            mount.in_home = below;
        VEC_PUSH(pool, mounts, mount);
    }
    return true;
}

bool project_find(Pool *pool, const char **root, Error *error) {
    const char *folder = NULL;
    if (!path_resolve(pool, ".", &folder, error))
        return false;
    while (!file_exists(path_join(pool, folder, POLICY_FILE))) {
        if (file_exists(path_join(pool, folder, "warrant.toml"))) {
            error_set(error, "%s has warrant-cli's warrant.toml, but no " POLICY_FILE, folder);
            return FAIL_ADVISING(error, "`warrant-migrate %s` converts the project.",
                                 text_shell_quote(pool, folder));
        }
        if (same(folder, "/")) {
            *root = NULL;
            return true;
        }
        folder = path_parent(pool, folder);
    }
    *root = folder;
    return true;
}

/* Only a remote that is a folder of this machine has a place. */
static bool find_remote(Pool *pool, Project *project, Error *error) {
    const char *remote = project->baseline.policy.remote;
    if (!remote)
        return true;
    if (starts_with(remote, "file://"))
        remote += strlen("file://");

    /* This is git's rule: a colon before any slash names another host. */
    if (remote[strcspn(remote, ":/")] == ':')
        return true;
    return place_find(pool, project->root, remote, &project->remote, error);
}

/* Adds the host folders that the cells of checks see. */
static bool add_sandbox_mounts(Pool *pool, Project *project, Error *error) {
    const SandboxPolicy *sandbox = &project->baseline.policy.sandbox;
    if (!add_mounts(pool, project, &sandbox->mounts, false, &project->mounts, error))
        return false;
    return add_mounts(pool, project, &sandbox->path, true, &project->mounts, error);
}

static bool add_agent_mounts(Pool *pool, Project *project, Error *error) {
    const BuilderPolicy *builder = &project->baseline.policy.builder;
    if (!add_mounts(pool, project, &builder->mounts, false, &project->agent_mounts, error))
        return false;
    if (!add_mounts(pool, project, &builder->path, true, &project->agent_mounts, error))
        return false;
    return add_mounts(pool, project, &builder->writable, false, &project->agent_folders, error);
}

bool project_open(Pool *pool, const char *root, Project *project, Error *error) {
    *project = (Project){.root = root};
    Policy *policy = &project->baseline.policy;
    const Node *source = NULL;
    if (!place_find(pool, root, POLICY_FILE, &project->policy, error))
        return false;
    if (!yaml_load(pool, project->policy.named, &source, error))
        return false;
    if (!policy_read(pool, project->policy.named, source, policy, error))
        return false;

    project->name = policy->name ? policy->name : text_clean(pool, path_name(root));
    EACH (control, policy->controls) {
        Place place;
        if (!place_find(pool, root, control->workspace, &place, error))
            return false;
        VEC_PUSH(pool, &project->controls, place);
    }

    if (!place_find(pool, root, policy->intent, &project->intent, error))
        return false;
    if (!place_find(pool, root, policy->public_folder, &project->public_folder, error))
        return false;
    if (!place_find(pool, root, policy->holdout_folder, &project->holdout_folder, error))
        return false;
    if (!place_find(pool, root, policy->ledger, &project->ledger, error))
        return false;
    if (!find_remote(pool, project, error))
        return false;
    if (policy->workspace && !place_find(pool, root, policy->workspace, &project->workspace, error))
        return false;
    if (!find_warrant_places(pool, project, error))
        return false;
    if (policy->builder.contract &&
        !place_find(pool, root, policy->builder.contract, &project->contract, error))
        return false;
    if (!add_sandbox_mounts(pool, project, error))
        return false;
    return add_agent_mounts(pool, project, error);
}

bool project_adopt(Pool *pool, const Project *project, const Baseline *baseline, Project *adopted,
                   Error *error) {
    *adopted = *project;
    adopted->baseline = *baseline;
    adopted->mounts = (Mounts){0};
    return add_sandbox_mounts(pool, adopted, error);
}

bool project_open_none(Pool *pool, Project *project, Error *error) {
    *project = (Project){0};
    return find_warrant_places(pool, project, error);
}
