#include "examiner/prepare/tool_wrappers.h"

#include "base/path.h"
#include "examiner/prepare/build_products.h"
#include "examiner/sandbox/paths.h"
#include "examiner/snapshot/tar.h"

#include <string.h>
#include <unistd.h>

#define SYSTEM_BIN "/usr/bin"
#define CELL_UNWRAPPED CELL_OWN "/unwrapped" /* SYSTEM_BIN as the host has it */
#define CELL_WRAPPERS CELL_OWN "/wrappers"   /* first on PATH, for programs that lie elsewhere */

__asm__(".pushsection .rodata\n"
        "common_script: .incbin \"examiner/prepare/common.sh\"\n"
        ".byte 0\n"
        "git_script: .incbin \"examiner/prepare/git.sh\"\n"
        ".byte 0\n"
        "build_script: .incbin \"examiner/prepare/build.sh\"\n"
        ".byte 0\n"
        ".popsection");

extern const char common_script[] __attribute__((visibility("hidden")));
extern const char git_script[] __attribute__((visibility("hidden")));
extern const char build_script[] __attribute__((visibility("hidden")));

typedef struct {
    const char *name;
    const char *program; /* which program that is: gmake is make */
    const char *script;
} Wrapper;

static const Wrapper WRAPPERS[] = {{"git", "git", git_script},
                                   {"make", "make", build_script},
                                   {"gmake", "make", build_script},
                                   {"ninja", "ninja", build_script}};

static bool has_own_git(const Tree *tree) {
    EACH (file, tree->files) {
        const bool is_inside = starts_with(file->path, ".git/") || strstr(file->path, "/.git/");
        if (is_inside || same(path_name(file->path), ".git"))
            return true;
    }
    return false;
}

static void add_setting(Buf *text, const char *name, const char *value) {
    SCOPED_POOL(local);
    buf_printf(text, "%s=%s\n", name, text_shell_quote(local, value));
}

/* Translates one segment of a gitignore pattern into an extended glob of bash. */
static void add_segment(Buf *pattern, const char *segment) {
    for (const char *at = segment; *at; at++) {
        if (*at == '*') {
            buf_puts(pattern, "*([!/])");
        } else if (*at == '?') {
            buf_puts(pattern, "[!/]");
        } else if (*at == '\\' && at[1]) {
            at++;
            buf_printf(pattern, "\\%c", *at);
        } else if (strchr("()|", *at)) {
            buf_printf(pattern, "\\%c", *at);
        } else {
            buf_add(pattern, at, 1);
        }
    }
}

/* Writes a line for each rule: + or -, and then a bash pattern for the paths that the rule selects.
 */
static void add_rules(Buf *lines, const Ignore *rules) {
    EACH (rule, *rules) {
        buf_puts(lines, rule->takes_back ? "-" : "+");
        if (!rule->anchored)
            buf_puts(lines, "?(*/)");
        for (size_t i = 0; i < rule->segments.count; i++) {
            const bool is_last = i + 1 == rule->segments.count;
            if (!is_last && same(rule->segments.items[i], "**")) {
                buf_puts(lines, "?(*/)");
                continue;
            }
            add_segment(lines, rule->segments.items[i]);
            if (!is_last)
                buf_puts(lines, "/");
        }
        if (rule->folders_only)
            buf_puts(lines, "/*");
        else if (!rule->files_only)
            buf_puts(lines, "?(/*)");
        buf_puts(lines, "\n");
    }
}

/* The patterns of the files that may differ from the snapshot after a check has rebuilt them. They
 * include compiled code, since no two machines compile alike. */
static const char *may_differ(Pool *pool, const SandboxPolicy *policy) {
    const Strings names = strings_split(pool, "*.a *.rlib *.class *.jar *.wasm", ' ');
    Ignore compiled = ignore_compile_bare(pool, &names);
    EACH (rule, compiled)
        rule->files_only = true;
    const Ignore bookkeeping = product_bookkeeping(pool);
    const Ignore generated = ignore_compile_typed(pool, &policy->generated);
    Buf lines = buf_new(pool);
    add_rules(&lines, &compiled);
    add_rules(&lines, &bookkeeping);
    add_rules(&lines, &generated);
    return lines.data;
}

/* Assignments to the shell variables that the scripts expect. */
static const char *common_settings(Pool *pool, const Stage *stage) {
    Buf text = buf_new(pool);
    if (stage->plan.settings.is_bare) {
        buf_puts(&text, "workspace=$WARRANT_WORKSPACE\n");
        add_setting(&text, "snapshot", stage->unpacked->path);
    } else {
        add_setting(&text, "workspace", CELL_WORKSPACE);
        add_setting(&text, "snapshot", CELL_SNAPSHOT);
    }
    buf_printf(&text, "snapshot_time=%d\nproduct_time=%d\n", TAR_TIME, PRODUCT_OLDEST_TIME);
    const SandboxPolicy *policy = &stage->project->baseline.policy.sandbox;
    add_setting(&text, "may_differ", may_differ(pool, policy));
    add_setting(&text, "tag", stage->tag ? stage->tag : "");
    add_setting(&text, "has_own_git", has_own_git(stage->unpacked) ? "yes" : "");
    add_setting(&text, "exec_server", CELL_EXEC_SERVER);
    add_setting(&text, "runner", CELL_BIN "/" RUNNER);
    return text.data;
}

/* A wrapper is its script's #! line, the settings, common.sh, and the rest of its script. */
static bool write_script(Unpacker *folder, const Wrapper *wrapper, const char *settings,
                         const char *real, Error *error) {
    SCOPED_POOL(local);
    const char *body = strchr(wrapper->script, '\n') + 1;
    Buf text = buf_new(local);
    buf_add(&text, wrapper->script, (size_t)(body - wrapper->script));
    buf_puts(&text, settings);
    add_setting(&text, "program", wrapper->program);
    add_setting(&text, "real", real);
    buf_puts(&text, common_script);
    buf_puts(&text, body);
    return unpack_file(folder, wrapper->name, FILE_EXECUTABLE, &text, error);
}

static void add_mount(Stage *stage, const char *source, const char *target) {
    VEC_PUSH(stage->pool, &stage->plan.mounts,
             (SandboxMount){.source = source, .target = target, .in_home = ""});
}

/* Mounts the wrappers over the programs in SYSTEM_BIN, so that neither a full path nor another PATH
 * bypasses them. A link, as gmake often is, needs no wrapper, since it leads to a wrapped program.
 */
static bool mount_over_system(Stage *stage, const char *settings, Error *error) {
    SCOPED_POOL(local);
    const char *path = path_join(local, stage->plan.folder, "covers");
    const char *system = NULL;
    Unpacker *folder = NULL;
    if (!path_resolve(stage->pool, SYSTEM_BIN, &system, error) ||
        !unpack_start(local, path, stage->owner, 0755, &folder, error))
        return false;
    add_mount(stage, system, CELL_UNWRAPPED);
    for (const Wrapper *wrapper = WRAPPERS; wrapper < WRAPPERS + LENGTH(WRAPPERS); wrapper++) {
        const char *covered = path_join(stage->pool, SYSTEM_BIN, wrapper->name);
        struct stat status;
        if (lstat(covered, &status) != 0 || !S_ISREG(status.st_mode))
            continue;
        const char *real = path_join(local, CELL_UNWRAPPED, wrapper->name);
        if (!write_script(folder, wrapper, settings, real, error))
            return false;
        add_mount(stage, path_join(stage->pool, path, wrapper->name), covered);
    }
    return true;
}

/* The program that a cell's PATH leads to. NULL if there is none, or if mount_over_system wraps it.
 */
static const char *find_outside_system(Pool *pool, const Stage *stage, const char *name) {
    const Strings system = strings_split(pool, "/usr/local/bin:" SYSTEM_BIN ":/bin", ':');
    Strings folders = {0};
    EACH (folder, stage->plan.path)
        VEC_PUSH(pool, &folders, *folder);
    EACH (folder, system)
        VEC_PUSH(pool, &folders, *folder);

    EACH (folder, folders) {
        const char *path = path_join(pool, *folder, name);
        const char *real = NULL;
        Error unresolved;
        if (access(path, X_OK) != 0)
            continue;
        if (!path_resolve(pool, path, &real, &unresolved))
            continue;
        const bool is_covered = !stage->plan.settings.is_bare && path_within(real, SYSTEM_BIN);
        return is_covered ? NULL : path;
    }
    return NULL;
}

/* Wraps the programs that no mount has wrapped, by putting a folder of wrappers first on PATH. */
static bool put_on_path(Stage *stage, const char *settings, Error *error) {
    SCOPED_POOL(local);
    const char *path = path_join(stage->pool, stage->plan.folder, "wrappers");
    Unpacker *folder = NULL;
    for (const Wrapper *wrapper = WRAPPERS; wrapper < WRAPPERS + LENGTH(WRAPPERS); wrapper++) {
        const char *real = find_outside_system(local, stage, wrapper->name);
        if (!real)
            continue;
        if (!folder && !unpack_start(local, path, stage->owner, 0755, &folder, error))
            return false;
        if (!write_script(folder, wrapper, settings, real, error))
            return false;
    }
    if (!folder)
        return true;

    Strings folders = {0};
    VEC_PUSH(stage->pool, &folders, stage->plan.settings.is_bare ? path : CELL_WRAPPERS);
    EACH (other, stage->plan.path)
        VEC_PUSH(stage->pool, &folders, *other);
    stage->plan.path = folders;
    if (!stage->plan.settings.is_bare)
        add_mount(stage, path, CELL_WRAPPERS);
    return true;
}

bool wrappers_add(Stage *stage, Error *error) {
    SCOPED_POOL(local);
    const char *settings = common_settings(local, stage);
    if (!stage->plan.settings.is_bare && !mount_over_system(stage, settings, error))
        return false;
    return put_on_path(stage, settings, error);
}
