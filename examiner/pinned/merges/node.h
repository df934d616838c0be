/* What the mergers of Node's manifests and locks share. */
#pragma once

#include "examiner/pinned/merges/settings.h"

/* Whether the reference alone says which version of the package is installed. */
bool node_is_runner(const Merge *merge, const char *name);
/* "@a/b" from "@a/b@^1.0". */
const char *node_package_name(Pool *pool, const char *specifier);
/* Two Rewrites: for an entry of a table of dependencies, and for an override or a patch. */
json_t *node_dependency(const Merge *merge, const char *name, json_t *own, json_t *pinned);
json_t *node_override(const Merge *merge, const char *selector, json_t *own, json_t *pinned);

/* The scripts of a parsed package.json that test the project, and the scripts that they call. */
Strings node_test_scripts(Pool *pool, json_t *manifest);

/* Each adds the names of the runners in the pinned lock, and of all that they depend on. */
void npm_lock_runners(const Merge *merge, Pool *pool, Map *names);
void pnpm_lock_runners(const Merge *merge, Pool *pool, Map *names);
void yarn_lock_runners(const Merge *merge, Pool *pool, Map *names);

#define NODE_DEPENDENCY_KEYS "dependencies devDependencies optionalDependencies peerDependencies"
#define NODE_INSTALL_SCRIPTS                                                                       \
    "preinstall install postinstall prepublish preprepare prepare postprepare dependencies "       \
    "pnpm:devPreinstall"
/* A package with a command of such a name is run in the place of the real one. */
#define NODE_RUNNER_COMMANDS "node npm npx pnpm yarn sh bash _mocha playwright " NODE_RUNNERS
