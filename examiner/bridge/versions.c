#include "examiner/bridge/versions.h"

#include "base/path.h"
#include "examiner/pinned/name_list.h"
#include "examiner/runners/plan.h"

#include <string.h>

#define KEY "version"
#define DIGITS "0123456789"

/* Where the number starts in `"version": "1.2"` or `version = 1.2`, or NULL. */
static const char *find_version(const char *text) {
    for (const char *at = strstr(text, KEY); at; at = strstr(at + 1, KEY)) {
        const bool starts_key = at == text || strchr("\"\n", at[-1]);
        const char *value = at + strlen(KEY);
        value += strspn(value, "\"' \t:=");
        if (starts_key && strspn(value, DIGITS) > 0)
            return value;
    }
    return NULL;
}

bool versions_alter(Pool *pool, const RunnerOptions *options, RunnerFiles *files, Error *error) {
    EACH (path, options->paths) {
        SCOPED_POOL(local);
        Buf text;
        /* A manifest among the tests is their data. */
        if (!name_among(path_name(*path), "package.json pyproject.toml setup.cfg") ||
            name_among(*path, "*test*/* *fixture*/*"))
            continue;
        if (!runner_load(local, options, *path, &text, error))
            return false;
        const char *version = find_version(text.data);
        if (!version)
            continue;

        /* Only the major number is replaced. */
        const char *rest = version + strspn(version, DIGITS);
        runner_add_file(
            pool, files, *path,
            pool_printf(local, "%.*s98765%s", (int)(version - text.data), text.data, rest));
    }
    return true;
}
