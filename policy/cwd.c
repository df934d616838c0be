#include "policy/cwd.h"

#include "base/path.h"
#include "base/text.h"

#define TOP "workspace"

bool cwd_parse(Pool *pool, const char *text, const char **subfolder) {
    if (!text || !(same(text, TOP) || starts_with(text, TOP "/")))
        return false;
    const Strings names = strings_split(pool, text, '/');
    if (strings_has(&names, ".."))
        return false;
    const char *path = path_normalize(pool, path_join(pool, "/", text));
    *subfolder = same(path, "/" TOP) ? NULL : path_below(path, "/" TOP);
    return true;
}

json_t *cwd_json(const char *subfolder) {
    SCOPED_POOL(local);
    return json_string(subfolder ? path_join(local, TOP, subfolder) : TOP);
}
