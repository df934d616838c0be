#include "cli/extra_program.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "cli/commands.h"

#include <sys/stat.h>
#include <unistd.h>

/* The program, libexec/warrant and libexec. */
enum { OWN_COMPONENTS = 3 };

/* Beside a copy of warrant in a folder such as /tmp/x, anyone could make a libexec. */
static bool check_owner(Pool *pool, const char *own_path, const char *program, Error *error) {
    struct stat own;
    if (stat(own_path, &own) != 0)
        return FAIL_ERRNO(error, "%s", own_path);
    const char *path = program;
    for (size_t i = 0; i < OWN_COMPONENTS; i++) {
        struct stat found;
        if (lstat(path, &found) != 0)
            return FAIL_ERRNO(error, "%s", path);
        const bool is_trusted =
            found.st_uid == own.st_uid || found.st_uid == 0 || found.st_uid == getuid();
        if (!is_trusted)
            return FAIL(error, "%s has another owner than %s", path, own_path);
        path = path_parent(pool, path);
    }
    return true;
}

static bool find_program(Pool *pool, ExtraId extra, bool is_extra, const char **program,
                         Error *error) {
    const char *own_path = NULL;
    if (!path_resolve(pool, "/proc/self/exe", &own_path, error))
        return false;
    const char *folder = path_parent(pool, own_path);
    if (!is_extra)
        folder = path_join(pool, path_parent(pool, folder), "libexec/warrant");
    *program = path_join(pool, folder, extra_name(extra));
    return check_owner(pool, own_path, *program, error);
}

/* The other program reads -C anew, and other paths on its command line from the same place. */
static bool return_to_start(const Call *call, Error *error) {
    const char *folder = call_option(call, OPTION_FOLDER, NULL);
    if (!folder)
        return true;
    if (call->start && chdir(call->start) == 0)
        return true;
    if (folder[0] == '/')
        return true;
    return FAIL(error, "cannot return to the folder in which -C %s starts", folder);
}

void extra_program_exec(const Call *call, char *const *words, bool is_extra, Error *error) {
    const ExtraId extra = call->hands_over_to;
    const char *user = pool_printf(call->pool, "this use of `warrant %s`", call->command->name);
    const char *program = NULL;
    if (!extra_require(extra, user, error))
        return;
    if (!return_to_start(call, error))
        return;
    if (find_program(call->pool, extra, is_extra, &program, error)) {
        /* The other program would not know of a Ctrl-C that was caught here. */
        interrupt_deliver();
        execv(program, words);
        error_set_errno(error, "%s", program);
    }
    error_add_context(error, "cannot start the extra \"%s\"", extra_name(extra));
    error_set_advice(error, "Install Warrant whole, with `make install` or its package: a copy of "
                            "the program warrant alone has no extras.");
}
