#include "examiner/bridge/runtime.h"

#include "base/path.h"
#include "examiner/runners/plan.h"
#include "examiner/sandbox/layout.h"

#define PACKAGE "warrant_bridge/"
#define SOURCES "examiner/bridge/" PACKAGE

RUNNER_EMBED(bridge_serve, "examiner/bridge/warrant_serve.py");
RUNNER_EMBED(bridge_paths, "examiner/runners/warrant_python.py");
RUNNER_EMBED(bridge_init, SOURCES "__init__.py");
RUNNER_EMBED(bridge_channel, SOURCES "channel.py");
RUNNER_EMBED(bridge_check_side, SOURCES "check_side.py");
RUNNER_EMBED(bridge_classes, SOURCES "classes.py");
RUNNER_EMBED(bridge_codec, SOURCES "codec.py");
RUNNER_EMBED(bridge_comparisons, SOURCES "comparisons.py");
RUNNER_EMBED(bridge_containers, SOURCES "containers.py");
RUNNER_EMBED(bridge_errors, SOURCES "errors.py");
RUNNER_EMBED(bridge_functions, SOURCES "functions.py");
RUNNER_EMBED(bridge_guard, SOURCES "guard.py");
RUNNER_EMBED(bridge_handles, SOURCES "handles.py");
RUNNER_EMBED(bridge_importer, SOURCES "importer.py");
RUNNER_EMBED(bridge_operations, SOURCES "operations.py");
RUNNER_EMBED(bridge_output, SOURCES "output.py");
RUNNER_EMBED(bridge_peer, SOURCES "peer.py");
RUNNER_EMBED(bridge_plain, SOURCES "plain.py");
RUNNER_EMBED(bridge_proxies, SOURCES "proxies.py");
RUNNER_EMBED(bridge_settings, SOURCES "settings.py");
RUNNER_EMBED(bridge_standard, SOURCES "standard.py");
RUNNER_EMBED(bridge_workspace_side, SOURCES "workspace_side.py");

static const struct {
    const char *path;
    const char *text;
} FILES[] = {
    {"warrant_serve.py", bridge_serve},
    {"warrant_python.py", bridge_paths},
    {PACKAGE "__init__.py", bridge_init},
    {PACKAGE "channel.py", bridge_channel},
    {PACKAGE "check_side.py", bridge_check_side},
    {PACKAGE "classes.py", bridge_classes},
    {PACKAGE "codec.py", bridge_codec},
    {PACKAGE "comparisons.py", bridge_comparisons},
    {PACKAGE "containers.py", bridge_containers},
    {PACKAGE "errors.py", bridge_errors},
    {PACKAGE "functions.py", bridge_functions},
    {PACKAGE "guard.py", bridge_guard},
    {PACKAGE "handles.py", bridge_handles},
    {PACKAGE "importer.py", bridge_importer},
    {PACKAGE "operations.py", bridge_operations},
    {PACKAGE "output.py", bridge_output},
    {PACKAGE "peer.py", bridge_peer},
    {PACKAGE "plain.py", bridge_plain},
    {PACKAGE "proxies.py", bridge_proxies},
    {PACKAGE "settings.py", bridge_settings},
    {PACKAGE "standard.py", bridge_standard},
    {PACKAGE "workspace_side.py", bridge_workspace_side},
};

static const char *staged_folder(Pool *pool, const Stage *stage) {
    return path_join(pool, stage->plan.folder, "bridge");
}

static bool is_needed(const Stage *stage) {
    EACH (check, stage->project->baseline.checks)
        if (check->imports.count > 0)
            return true;
    return false;
}

bool bridge_add(Stage *stage, Error *error) {
    SCOPED_POOL(local);
    Unpacker *folder = NULL;
    if (!is_needed(stage))
        return true;
    const char *path = staged_folder(stage->pool, stage);
    if (!unpack_start(local, path, stage->owner, 0755, &folder, error))
        return FAIL_OPENLY(error);
    for (size_t i = 0; i < LENGTH(FILES); i++) {
        Buf text = buf_new(local);
        buf_puts(&text, FILES[i].text);
        if (!unpack_file(folder, FILES[i].path, FILE_PLAIN, &text, error))
            return FAIL_OPENLY(error);
    }
    if (!stage->plan.terms.is_bare)
        VEC_PUSH(stage->pool, &stage->plan.mounts, (SandboxMount){path, CELL_BRIDGE, ""});
    return true;
}

const char *bridge_variable(Pool *pool, const Stage *stage) {
    const char *folder = stage->plan.terms.is_bare ? staged_folder(pool, stage) : CELL_BRIDGE;
    return pool_printf(pool, "WARRANT_BRIDGE=%s", folder);
}
