#include "builder/cell/agent_files.h"

#include "base/path.h"
#include "examiner/sandbox/paths.h"
#include "policy/variables.h"

#include <stdlib.h>
#include <string.h>

#define AGENT_GIVEN CELL_OWN "/given"

static bool add_check_file(Unpacker *unpacker, const CheckFile *source, Error *error) {
    SCOPED_POOL(local);
    TreeFile file = *source->file;
    file.path = path_join(local, "checks", file.path);
    if (!unpack_begin(unpacker, &file, 0, error))
        return false;
    if (file.kind != FILE_LINK && !folder_read(source, unpack_sink(unpacker), error))
        return false;
    return unpack_end(unpacker, error);
}

/* Several checks may share a file, which is added once. */
static bool add_visible_checks(Unpacker *unpacker, const Checks *checks, Error *error) {
    SCOPED_POOL(local);
    Map added = {0};
    EACH (check, *checks) {
        if (check->label.hidden)
            continue;
        EACH_FILE (item, check->view) {
            const bool is_new = map_add(local, &added, (*item)->file->path);
            if (is_new && !add_check_file(unpacker, *item, error))
                return false;
        }
    }
    return true;
}

/* A copy, since the program may lie where the cell's user cannot read it. */
static bool add_program(Unpacker *unpacker, Error *error) {
    SCOPED_POOL(local);
    Buf program;
    if (!file_read(local, "/proc/self/exe", GIB, &program, error))
        return false;
    return unpack_file(unpacker, "bin/warrant", FILE_EXECUTABLE, &program, error);
}

static void put_first_on_path(Pool *pool, SandboxPlan *plan, const char *folder) {
    Strings path = {0};
    VEC_PUSH(pool, &path, folder);
    EACH (other, plan->path)
        VEC_PUSH(pool, &path, *other);
    plan->path = path;
}

bool agent_files_add(Stage *stage, const char *brief, const Buf *input, Error *error) {
    Pool *pool = stage->pool;
    const char *folder = path_join(pool, stage->plan.folder, "given");
    VEC_PUSH(pool, &stage->plan.mounts, (SandboxMount){folder, AGENT_GIVEN, ""});
    put_first_on_path(pool, &stage->plan, AGENT_GIVEN "/bin");

    Unpacker *unpacker = NULL;
    if (!unpack_start(pool, folder, stage->owner, 0755, &unpacker, error))
        return false;
    Buf text = buf_new(pool);
    buf_puts(&text, brief);
    if (!unpack_file(unpacker, "brief.md", FILE_PLAIN, &text, error))
        return false;
    if (input && !unpack_file(unpacker, "input.json", FILE_PLAIN, input, error))
        return false;
    if (!add_program(unpacker, error))
        return false;
    if (!add_visible_checks(unpacker, &stage->project->baseline.checks, error))
        return false;
    /* $WARRANT_CHECK_DIR exists even if no visible check has a file. */
    return folder_make(path_join(pool, folder, "checks"), 0755, error);
}

static bool lists_loopback(const Strings *hosts) {
    EACH (pattern, *hosts)
        if (strstr(*pattern, "localhost") || strstr(*pattern, "127.0.0.") ||
            strstr(*pattern, "[::1]"))
            return true;
    return false;
}

static void add_proxy(Pool *pool, const Strings *hosts, Strings *env) {
    static const char *const NAMES[] = {"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy"};
    for (size_t i = 0; i < LENGTH(NAMES); i++)
        VEC_PUSH(pool, env,
                 pool_printf(pool, "%s=http://127.0.0.1:%d", NAMES[i], AGENT_PROXY_PORT));

    /* Servers that the agent starts are on the cell's own loopback, which is reached without the
     * proxy. But if the host's loopback is listed, those names must go to the proxy. */
    if (lists_loopback(hosts))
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
