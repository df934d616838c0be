#include "cli/release.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "base/scratch.h"
#include "base/text.h"
#include "examiner/source/packed.h"

#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

enum { NOT_STARTED = 127, AFTER_SIGNAL = 128 };

bool release_prepare(const Session *session, Destination **file, Error *error) {
    Call *call = session->call;
    const bool runs = call_has(call, OPTION_EXEC);
    *file = NULL;
    if (!runs && call->operands.count > 1)
        return FAIL(error, "unexpected argument \"%s\"; a command goes with --exec",
                    call->operands.items[1]);
    if (runs && call->operands.count == 1)
        return FAIL(error, "--exec needs a command: warrant gate %s --exec -- COMMAND...",
                    call->operands.items[0]);
    if ((runs || call_has(call, OPTION_EXPORT)) && call_has(call, OPTION_DRY_RUN))
        return FAIL(error,
                    "a dry run lets nothing through, so it takes neither --export nor --exec");
    if (!call_has(call, OPTION_EXPORT))
        return true;
    call->options[OPTION_OUT] = call->options[OPTION_EXPORT];
    return destination_open(session, file, error) &&
           (!destination_is_stdout(*file) ||
            FAIL(error, "--export needs a file: the decision goes to standard output"));
}

bool release_export(const Session *session, Destination *file, Error *error) {
    return chunks_read(&session->ledger->store, &session->snapshot.digest, destination_sink(file),
                       error) &&
           destination_finish(file, error);
}

static bool make_copy(Pool *pool, const Session *session, const char **folder, Error *error) {
    SCOPED_POOL(local);
    const char *cache = session->project.cache.real;
    const Tree *tree = NULL;
    Unpacker *unpacker = NULL;
    if (!packed_list_stored(local, &session->ledger->store, &session->snapshot.digest, cache, &tree,
                            error) ||
        !scratch_make(pool, cache, folder, error))
        return false;
    *folder = path_join(pool, *folder, "release");
    if (!unpack_start(local, *folder, UNPACK_OWN, 0755, &unpacker, error))
        return false;
    EACH (file, tree->files)
        if (!unpack_begin(unpacker, file, 0, error) ||
            (file->kind != FILE_LINK && !tree_read(tree, file, unpack_sink(unpacker), error)) ||
            !unpack_end(unpacker, error))
            return false;
    return true;
}

/* With our terminal, so that it can ask, and Ctrl-C reaches it. Returns an errno value. */
static int start(const Call *call, const char *folder, pid_t *pid) {
    SCOPED_POOL(local);
    const Strings words = {.items = call->operands.items + 1, .count = call->operands.count - 1};
    posix_spawn_file_actions_t files;
    posix_spawnattr_t options;
    sigset_t all;
    if (sigfillset(&all) || posix_spawn_file_actions_init(&files) ||
        posix_spawn_file_actions_addchdir_np(&files, folder) ||
        (call->wants_json &&
         posix_spawn_file_actions_adddup2(&files, STDERR_FILENO, STDOUT_FILENO)) ||
        posix_spawnattr_init(&options) || posix_spawnattr_setsigdefault(&options, &all) ||
        posix_spawnattr_setflags(&options, POSIX_SPAWN_SETSIGDEF))
        die("out of memory");
    const int failure = posix_spawnp(pid, words.items[0], &files, &options,
                                     strings_terminated(local, &words), environ);
    (void)posix_spawn_file_actions_destroy(&files);
    (void)posix_spawnattr_destroy(&options);
    return failure;
}

/* If we are told to end, so is it. A signal can come just before a wait begins, so none is long. */
static bool await(pid_t pid, int *ending) {
    enum { MILLISECONDS = 20 };
    Error told;
    bool is_ending = false;
    pid_t ended = 0;
    while ((ended = waitpid(pid, ending, WNOHANG)) == 0)
        if (poll(NULL, 0, MILLISECONDS) < 0 || (!is_ending && !interrupt_check(&told))) {
            is_ending = true;
            (void)kill(pid, SIGTERM); /* our own child, not yet waited for */
        }
    return ended == pid;
}

static bool run(const Session *session, const char *folder, uint64_t warrant, int *status,
                Error *error) {
    SCOPED_POOL(local);
    const Call *call = session->call;
    pid_t pid = 0;
    int ending = 0;
    *status = NOT_STARTED;
    if (setenv("WARRANT_SNAPSHOT", session->snapshot.digest.text, 1) != 0 ||
        setenv("WARRANT_ENTRY", pool_printf(local, "%" PRIu64, warrant), 1) != 0 ||
        setenv("PWD", folder, 1) != 0)
        die("out of memory");
    errno = start(call, folder, &pid);
    if (errno != 0)
        return FAIL_ERRNO(error, "cannot start %s", call->operands.items[1]);
    if (!await(pid, &ending))
        return FAIL_ERRNO(error, "cannot wait for %s", call->operands.items[1]);
    *status = WIFEXITED(ending) ? WEXITSTATUS(ending) : AFTER_SIGNAL + WTERMSIG(ending);
    return true;
}

bool release_deploy(const Session *session, uint64_t warrant, Deployment *deployment,
                    Error *error) {
    SCOPED_POOL(local);
    const Strings *words = &session->call->operands;
    const char *folder = NULL;
    Error unstarted;
    if (!make_copy(local, session, &folder, error) || !interrupt_check(error))
        return false;
    const bool has_run = run(session, folder, warrant, &deployment->status, &unstarted);
    interrupt_postpone(local);
    session->ledger->is_insistent = true;
    json_t *data = json_build("{so ss ss ss si}", "warrant", json_count(warrant), "action",
                              words->items[0], "snapshot", session->snapshot.digest.text, "program",
                              text_clean(local, path_name(words->items[1])), "exit_status",
                              deployment->status);
    if (!has_run)
        json_put(data, "started", json_false());
    if (!ledger_note(session->ledger, ENTRY_DEPLOY, data, &deployment->entry, error))
        return FAIL_WITHIN(error, "the command ended with status %d, which is not recorded",
                           deployment->status);
    if (!has_run)
        *error = unstarted;
    return has_run;
}
