#include "cli/shared/confine.h"

#include "base/file.h"
#include "base/path.h"
#include "examiner/sandbox/channel.h"
#include "examiner/sandbox/mounts.h"
#include "examiner/sandbox/user_ids.h"

#include <errno.h>
#include <glob.h>
#include <linux/capability.h>
#include <sched.h>
#include <signal.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOT_STARTED = 127 };

static void free_matches(void *matches) {
    globfree(matches);
}

/* In an ordinary user's namespace, root's files seem to be nobody's, and ssh refuses to include
 * settings of such an owner. So it is shown copies that are the user's own. */
static bool copy_ssh_settings(const char *scratch, Error *error) {
    static const char INCLUDED[] =
        "/etc/{ssh/ssh_config.d/*.conf,crypto-policies/back-ends/openssh.config}";
    SCOPED_POOL(local);
    glob_t *matches = POOL_NEW(local, glob_t);
    if (geteuid() == 0 || glob(INCLUDED, GLOB_BRACE, NULL, matches) != 0)
        return true;
    pool_defer(local, free_matches, matches);
    for (size_t i = 0; i < matches->gl_pathc; i++) {
        const char *path = matches->gl_pathv[i];
        const char *copy = pool_printf(local, "%s/ssh-%zu", scratch, i);
        Buf text;
        Error unreadable;
        if (!file_read(local, path, MIB, &text, &unreadable))
            continue;
        if (!file_create(copy, text.data, text.size, 0644, error))
            return false;
        if (mount(copy, path, NULL, MS_BIND, NULL) != 0)
            return FAIL_ERRNO(error, "cannot mount a copy of %s", path);
    }
    return true;
}

/* Hides all that is below `path`, except `folder` and the empty folders that lead to it. */
static bool cover_around(const char *path, const char *folder, Error *error) {
    SCOPED_FD int tree = -1;
    if (!mount_copy(folder, -1, 0, &tree))
        return FAIL_ERRNO(error, "cannot mount %s", folder);
    if (!mount_fresh("tmpfs", path, MS_NODEV, "mode=755", error))
        return false;
    if (!mount_attach(tree, folder, error))
        return false;
    return mount_restrict(path, MOUNT_SEALED, error);
}

/* `path` points into `paths`. Of two equal paths, the later lies within the earlier. */
static bool lies_within_another(const Strings *paths, const char *const *path) {
    EACH (other, *paths) {
        const bool is_repeat = same(*other, *path);
        if (is_repeat ? other < path : path_within(*path, *other))
            return true;
    }
    return false;
}

static bool cover_all(const Confinement *confinement, Error *error) {
    EACH (path, confinement->hidden) {
        if (lies_within_another(&confinement->hidden, path))
            continue;
        const bool is_covered = path_within(confinement->folder, *path)
                                    ? cover_around(*path, confinement->folder, error)
                                    : mount_cover(*path, error);
        if (!is_covered)
            return false;
    }
    return true;
}

/* In the child. Only a process outside the new namespace may map all of root's IDs into it. */
static bool enter_namespaces(const Confinement *confinement, int channel, Error *error) {
    if (unshare(CLONE_NEWUSER | CLONE_NEWNS) != 0)
        return FAIL_ERRNO(error, "cannot create a user namespace");
    const Error no_error = {0};
    char reply = 0;
    if (!channel_send(channel, &no_error, sizeof no_error, NULL, 0))
        return FAIL(error, "its IDs were not mapped");
    if (!channel_receive(channel, &reply, 1, NULL, 0))
        return FAIL(error, "its IDs were not mapped");

    if (!copy_ssh_settings(confinement->scratch, error))
        return false;
    if (!cover_all(confinement, error))
        return false;

    /* Root keeps its capabilities in the command, and with this one could unmount the covers. */
    if (prctl(PR_CAPBSET_DROP, CAP_SYS_ADMIN) != 0)
        return FAIL_ERRNO(error, "cannot drop privileges");
    /* A key may have been given as /dev/fd/N. */
    if (close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) != 0)
        return FAIL_ERRNO(error, "cannot close descriptors");
    return true;
}

/* In the child. Returns only if the command cannot be started. */
static void exec_command(const Confinement *confinement, int channel, Error *error) {
    SCOPED_POOL(local);
    const char *program = confinement->words.items[0];
    if (!confinement->is_bare && !enter_namespaces(confinement, channel, error)) {
        error_add_context(error, "cannot hide the keys and hidden checks from %s", program);
        error_set_advice(error, "`warrant doctor` tells how to allow user namespaces. "
                                "--no-sandbox runs the command where it can read them.");
        return;
    }

    /* A signal that Warrant ignores would stay ignored in the command. */
    for (int number = 1; number < NSIG; number++)
        (void)signal(number, SIG_DFL); /* some have no action to set */
    bool is_ready = chdir(confinement->folder) == 0;
    if (is_ready && confinement->prints_to_errors)
        is_ready = dup2(STDERR_FILENO, STDOUT_FILENO) >= 0;
    if (is_ready)
        (void)execvpe(program, strings_terminated(local, &confinement->words),
                      confinement->variables);
    error_set_errno(error, "cannot start %s", program);
}

/* The child sends an empty Error to ask for its IDs, and a filled one if it fails. Its end of the
 * channel closes when the command starts. */
static bool await_start(pid_t child, int channel, Error *error) {
    Error message;
    while (channel_receive(channel, &message, sizeof message, NULL, 0)) {
        if (message.text[0] != '\0') {
            *error = message;
            return false;
        }
        if (!user_ids_map_launcher(child, error))
            return FAIL_ADVISING(error, "`warrant doctor` tells how to allow user namespaces.");
        if (!channel_send(channel, "", 1, NULL, 0))
            break;
    }
    if (errno != EPIPE)
        return FAIL_ERRNO(error, "lost the command before it started");
    return true;
}

bool confine_start(const Confinement *confinement, pid_t *pid, Error *error) {
    SCOPED_FD int channel = -1;
    SCOPED_FD int child_end = -1;
    if (!channel_open(&channel, &child_end))
        return FAIL_ERRNO(error, "cannot open a channel");
    const pid_t child = fork();
    if (child < 0)
        return FAIL_ERRNO(error, "cannot start %s", confinement->words.items[0]);

    if (child == 0) {
        Error failure = {0};
        fd_close(&channel);
        exec_command(confinement, child_end, &failure);
        const bool is_told = channel_send(child_end, &failure, sizeof failure, NULL, 0);
        (void)is_told; /* if not, the status tells */
        _exit(NOT_STARTED);
    }

    fd_close(&child_end);
    if (await_start(child, channel, error)) {
        *pid = child;
        return true;
    }
    fd_close(&channel);
    (void)TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    return false;
}
