#include "policy/project.h"

#include "base/path.h"
#include "base/text.h"
#include "policy/script/lint.h"
#include "policy/stray_checks.h"

#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool user_home(const char **home, Error *error) {
    *home = variable("HOME");
    const struct passwd *user = *home ? NULL : getpwuid(geteuid());
    if (user)
        *home = user->pw_dir;
    return (*home && **home == '/') || FAIL(error, "HOME is not set to an absolute path");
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
    const char *base = variable(name);
    return path_join(pool, base && base[0] == '/' ? base : otherwise, "warrant");
}

static bool find_named_keys(Pool *pool, const char *here, Project *project, Error *error) {
    const char *machine = variable("WARRANT_MACHINE_KEY");
    const char *trust = variable("WARRANT_TRUST");
    Digest *pin = POOL_NEW(pool, Digest);
    /* The text itself is not quoted: it may be a secret. */
    if (machine && access(machine, F_OK) != 0)
        return FAIL(error, "WARRANT_MACHINE_KEY must name a file that exists, not hold the key");
    if (trust && strstr(trust, "-----"))
        return FAIL(error, "WARRANT_TRUST must name a file or a digest, not hold the key");
    if (trust && digest_parse_typed(trust, pin))
        project->pin = pin;
    else if (trust && starts_with(trust, "sha256:"))
        return FAIL(error, "WARRANT_TRUST needs all 64 digits of a digest");
    else if (trust && !place_find(pool, here, trust, &project->trusted_key, error))
        return false;
    return !machine || place_find(pool, here, machine, &project->machine_key, error);
}

/* WARRANT_HOME moves the cache too: it is set where the user's own home will not do. */
static bool find_own_places(Pool *pool, Project *project, Error *error) {
    const char *chosen = variable("WARRANT_HOME");
    const char *here = NULL;
    const char *home = chosen ? chosen : xdg_folder(pool, "XDG_CONFIG_HOME", "~/.config");
    const char *cache =
        chosen ? path_join(pool, chosen, "cache") : xdg_folder(pool, "XDG_CACHE_HOME", "~/.cache");
    return path_resolve(pool, ".", &here, error) &&
           place_find(pool, here, home, &project->home, error) &&
           place_find(pool, here, cache, &project->cache, error) &&
           find_named_keys(pool, here, project, error);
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

/* As git tells them: a colon before any slash makes it another host's. */
static bool find_remote(Pool *pool, Project *project, Error *error) {
    const char *remote = project->baseline.policy.remote;
    if (remote && starts_with(remote, "file://"))
        remote += strlen("file://");
    return !remote || remote[strcspn(remote, ":/")] == ':' ||
           place_find(pool, project->root, remote, &project->remote, error);
}

bool project_open(Pool *pool, const char *root, Project *project, Error *error) {
    *project = (Project){.root = root};
    Policy *policy = &project->baseline.policy;
    const Node *source = NULL;
    if (!place_find(pool, root, POLICY_FILE, &project->policy, error) ||
        !yaml_load(pool, project->policy.named, &source, error) ||
        !policy_read(pool, project->policy.named, source, policy, error))
        return false;
    project->name = policy->name ? policy->name : text_clean(pool, path_name(root));
    EACH (control, policy->controls) {
        Place place;
        if (!place_find(pool, root, control->workspace, &place, error))
            return false;
        VEC_PUSH(pool, &project->controls, place);
    }
    return place_find(pool, root, policy->intent, &project->intent, error) &&
           place_find(pool, root, policy->public_folder, &project->public_folder, error) &&
           place_find(pool, root, policy->holdout_folder, &project->holdout_folder, error) &&
           place_find(pool, root, policy->ledger, &project->ledger, error) &&
           find_remote(pool, project, error) &&
           (!policy->workspace ||
            place_find(pool, root, policy->workspace, &project->workspace, error)) &&
           find_own_places(pool, project, error) &&
           (!policy->builder.contract ||
            place_find(pool, root, policy->builder.contract, &project->contract, error)) &&
           add_mounts(pool, project, &policy->sandbox.mounts, false, &project->mounts, error) &&
           add_mounts(pool, project, &policy->sandbox.path, true, &project->mounts, error) &&
           add_mounts(pool, project, &policy->builder.mounts, false, &project->agent_mounts,
                      error) &&
           add_mounts(pool, project, &policy->builder.path, true, &project->agent_mounts, error) &&
           add_mounts(pool, project, &policy->builder.writable, false, &project->agent_folders,
                      error);
}

bool project_adopt(Pool *pool, const Project *project, const Baseline *baseline, Project *adopted,
                   Error *error) {
    const SandboxPolicy *sandbox = &baseline->policy.sandbox;
    *adopted = *project;
    adopted->baseline = *baseline;
    adopted->mounts = (Mounts){0};
    return add_mounts(pool, adopted, &sandbox->mounts, false, &adopted->mounts, error) &&
           add_mounts(pool, adopted, &sandbox->path, true, &adopted->mounts, error);
}

bool project_open_none(Pool *pool, Project *project, Error *error) {
    *project = (Project){0};
    return find_own_places(pool, project, error);
}

bool project_load_intent(Pool *pool, Project *project, Error *error) {
    return intent_load(pool, project->intent.real, &project->baseline.intent, error) ||
           FAIL_OPENLY(error);
}

static bool load_folder(Pool *pool, Project *project, const Place *folder, bool hidden,
                        Error *error) {
    Baseline *baseline = &project->baseline;
    const Node *named =
        yaml_member(yaml_member(baseline->policy.source, "checks"), visibility_name(hidden));
    if (!file_exists(folder->named))
        return !named || FAIL(error, "%s:%zu: there is no folder %s", baseline->policy.file,
                              named->line, folder->named);
    return checks_load(pool, folder->real, hidden, &baseline->policy, &baseline->intent,
                       &baseline->checks, error);
}

static bool load_contract(Pool *pool, Project *project, Error *error) {
    const Policy *policy = &project->baseline.policy;
    ContractFile *contract = POOL_NEW(pool, ContractFile);
    if (!project->contract.real)
        return true;
    project->baseline.contract = contract;
    return contract_file_load(pool, project->contract.real, contract, error) &&
           (!contract->limits_effects || !policy->builder.has_network ||
            FAIL(error,
                 "%s: builder.network cannot be true, since the contract limits the network; list "
                 "the hosts",
                 policy->file));
}

static bool check_policy_scripts(Pool *pool, const Policy *policy, Error *error) {
    const Reader reader = {.pool = pool, .file = policy->file, .error = error};
    const Node *steps = yaml_member(policy->source, "setup");
    return script_check_each(&reader, steps, "run", SCRIPT_DECIDES);
}

bool project_load(Pool *pool, Project *project, Error *error) {
    if (!check_policy_scripts(pool, &project->baseline.policy, error))
        return false;
    if (!stray_checks_refuse_unread(project, error))
        return false;
    return project_load_intent(pool, project, error) && load_contract(pool, project, error) &&
           (load_folder(pool, project, &project->public_folder, false, error) ||
            FAIL_OPENLY(error)) &&
           load_folder(pool, project, &project->holdout_folder, true, error) &&
           baseline_seal(&project->baseline, error);
}
