#include "builder/cell/agent_files.h"

#include "base/path.h"
#include "examiner/sandbox/paths.h"
#include "policy/variables.h"

#include <stdlib.h>
#include <string.h>

#define AGENT_GIVEN CELL_OWN "/given"

static bool add_checks(Unpacker *unpacker, const Checks *checks, Error *error) {
    SCOPED_POOL(local);
    Map done = {0};
    EACH (check, *checks)
        EACH_FILE (item, check->view) {
            TreeFile file = *(*item)->file;
            if (check->label.hidden || !map_add(local, &done, file.path))
                continue;
            file.path = path_join(local, "checks", file.path);
            if (!unpack_begin(unpacker, &file, 0, error) ||
                (file.kind != FILE_LINK && !folder_read(*item, unpack_sink(unpacker), error)) ||
                !unpack_end(unpacker, error))
                return false;
        }
    return true;
}

/* A copy, since the program may lie where the cell's user cannot read it. */
static bool add_program(Unpacker *unpacker, Error *error) {
    SCOPED_POOL(local);
    Buf program;
    return file_read(local, "/proc/self/exe", GIB, &program, error) &&
           unpack_file(unpacker, "bin/warrant", FILE_EXECUTABLE, &program, error);
}

bool agent_files_add(Stage *stage, const char *brief, const Buf *input, Error *error) {
    Pool *pool = stage->pool;
    const char *folder = path_join(pool, stage->plan.folder, "given");
    Unpacker *unpacker = NULL;
    Strings path = {0};
    Buf text = buf_new(pool);
    buf_puts(&text, brief);
    VEC_PUSH(pool, &stage->plan.mounts, (SandboxMount){folder, AGENT_GIVEN, ""});
    VEC_PUSH(pool, &path, AGENT_GIVEN "/bin");
    EACH (other, stage->plan.path)
        VEC_PUSH(pool, &path, *other);
    stage->plan.path = path;
    return unpack_start(pool, folder, stage->owner, 0755, &unpacker, error) &&
           unpack_file(unpacker, "brief.md", FILE_PLAIN, &text, error) &&
           (!input || unpack_file(unpacker, "input.json", FILE_PLAIN, input, error)) &&
           add_program(unpacker, error) &&
           add_checks(unpacker, &stage->project->baseline.checks, error) &&
           folder_make(path_join(pool, folder, "checks"), 0755, error);
}

/* The agent's own servers are on its loopback, unless the host's is what is listed. */
static void add_proxy(Pool *pool, const Strings *hosts, Strings *env) {
    static const char *const NAMES[] = {"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"};
    bool lists_loopback = false;
    EACH (pattern, *hosts)
        lists_loopback |= strstr(*pattern, "localhost") || strstr(*pattern, "127.0.0.") ||
                          strstr(*pattern, "[::1]");
    for (size_t i = 0; i < LENGTH(NAMES); i++)
        VEC_PUSH(pool, env,
                 pool_printf(pool, "%s=http://127.0.0.1:%d", NAMES[i], AGENT_PROXY_PORT));
    if (lists_loopback)
        return;
    VEC_PUSH(pool, env, "NO_PROXY=localhost,127.0.0.1,::1");
    VEC_PUSH(pool, env, "no_proxy=localhost,127.0.0.1,::1");
}

Strings agent_files_variables(Pool *pool, const BuilderPolicy *policy, const Strings *hosts,
                              bool has_input) {
    Strings env =
        strings_split(pool,
                      "WARRANT_SOCKET=" AGENT_SOCKET " WARRANT_BRIEF=" AGENT_GIVEN "/brief.md"
                      " WARRANT_CHECK_DIR=" AGENT_GIVEN "/checks"
                      " WARRANT_OUTPUT=" AGENT_OWN "/" AGENT_FILES_OUTPUT
                      " WARRANT_USAGE=" AGENT_OWN "/" AGENT_FILES_USAGE,
                      ' ');
    if (has_input)
        VEC_PUSH(pool, &env, "WARRANT_INPUT=" AGENT_GIVEN "/input.json");
    EACH (variable, policy->env)
        VEC_PUSH(pool, &env, *variable);
    EACH (name, policy->variables)
        if (getenv(*name))
            VEC_PUSH(pool, &env,
                     pool_printf(pool, "%s=%s", *name, variables_literal(pool, getenv(*name))));
    if (!policy->has_network)
        add_proxy(pool, hosts, &env);
    return env;
}
