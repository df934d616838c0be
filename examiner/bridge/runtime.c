#include "examiner/bridge/runtime.h"

#include "base/path.h"
#include "examiner/runners/plan.h"
#include "examiner/sandbox/paths.h"

#include <string.h>

/* The Makefile sets BRIDGE_FILE. It holds each file's path and then its text, each ended by a zero
 * byte. */
RUNNER_EMBED(bridge_files, BRIDGE_FILE);

static const char *next_string(const char *text) {
    return text + strlen(text) + 1;
}

Digest bridge_digest(void) {
    const char *end = bridge_files;
    while (*end != '\0')
        end = next_string(next_string(end));
    return digest_of(bridge_files, (size_t)(end - bridge_files));
}

static bool is_needed(const Stage *stage) {
    EACH (check, stage->project->baseline.checks)
        if (check->imports.count > 0)
            return !stage->plan.settings.is_bare;
    return false;
}

bool bridge_add(Stage *stage, Error *error) {
    SCOPED_POOL(local);
    Unpacker *folder = NULL;
    if (!is_needed(stage))
        return true;

    const char *staged = path_join(stage->pool, stage->plan.folder, "bridge");
    if (!unpack_start(local, staged, stage->owner, 0755, &folder, error))
        return FAIL_OPENLY(error);

    for (const char *path = bridge_files; *path != '\0'; path = next_string(next_string(path))) {
        Buf text = buf_new(local);
        buf_puts(&text, next_string(path));
        if (!unpack_file(folder, path, FILE_PLAIN, &text, error))
            return FAIL_OPENLY(error);
    }
    VEC_PUSH(stage->pool, &stage->plan.mounts, (SandboxMount){staged, CELL_BRIDGE, ""});
    return true;
}
