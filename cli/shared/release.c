#include "cli/shared/release.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "base/temp_folder.h"
#include "base/text.h"
#include "cli/shared/confine.h"
#include "examiner/source/archive.h"
#include "policy/separation.h"

#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define GIT_POINTER "gitdir: "
enum { NOT_STARTED = 127, AFTER_SIGNAL = 128 };

bool release_prepare(const Session *session, OutputFile **file, Error *error) {
    Call *call = session->call;
    const bool has_exec = call_has(call, OPTION_EXEC);
    *file = NULL;
    if (!has_exec && call->operands.count > 1)
        return FAIL(error, "unexpected argument \"%s\"; a command goes with --exec",
                    call->operands.items[1]);
    if (has_exec && call->operands.count == 1)
        return FAIL(error, "--exec needs a command: warrant gate %s --exec -- COMMAND...",
                    call->operands.items[0]);
    if ((has_exec || call_has(call, OPTION_EXPORT)) && call_has(call, OPTION_DRY_RUN))
        return FAIL(error,
                    "a dry run lets nothing through, so it takes neither --export nor --exec");
    if (!call_has(call, OPTION_EXPORT))
        return true;

    call->options[OPTION_OUT] = call->options[OPTION_EXPORT];
    if (!output_file_open(session, file, error))
        return false;
    if (output_file_is_stdout(*file))
        return FAIL(error, "--export needs a file: the decision goes to standard output");
    return true;
}

bool release_export(const Session *session, OutputFile *file, Error *error) {
    if (!chunks_read(&session->ledger->store, &session->snapshot.digest, output_file_sink(file),
                     error))
        return false;
    return output_file_finish(file, error);
}

static bool unpack_one_file(Unpacker *unpacker, const Tree *tree, const TreeFile *file,
                            Error *error) {
    if (!unpack_begin(unpacker, file, 0, error))
        return false;
    if (file->kind != FILE_LINK && !tree_read(tree, file, unpack_sink(unpacker), error))
        return false;
    return unpack_end(unpacker, error);
}

/* Unpacks the stored snapshot into a new folder, which is removed when `pool` ends. */
static bool unpack_snapshot(Pool *pool, const Session *session, const char **folder, Error *error) {
    SCOPED_POOL(local);
    const char *cache = session->project.cache.real;
    const Tree *tree = NULL;
    Unpacker *unpacker = NULL;
    if (!archive_list_stored(local, &session->ledger->store, &session->snapshot.digest, cache,
                             &tree, error))
        return false;
    if (!temp_folder_make(pool, cache, folder, error))
        return false;

    *folder = path_join(pool, *folder, "release");
    if (!unpack_start(local, *folder, UNPACK_OWN, 0755, &unpacker, error))
        return false;
    EACH (file, tree->files)
        if (!unpack_one_file(unpacker, tree, file, error))
            return false;
    return true;
}

/* The git folder of the repository that holds `path`, or NULL. A private path's repository must be
 * hidden too, since its history may hold the same files. */
static const char *find_repository(Pool *pool, const char *path) {
    const char *folder = path;
    while (!file_exists(path_join(pool, folder, ".git"))) {
        if (same(folder, "/"))
            return NULL;
        folder = path_parent(pool, folder);
    }

    const char *named = path_join(pool, folder, ".git");
    const char *real = NULL;
    Buf pointer;
    Error ignored;
    /* In a linked worktree or a submodule, .git is a file that names the real folder. */
    if (file_read(pool, named, MIB, &pointer, &ignored) && starts_with(pointer.data, GIT_POINTER)) {
        const char *target = pointer.data + strlen(GIT_POINTER);
        named = path_join(pool, folder, pool_copy(pool, target, strcspn(target, "\r\n")));
    }

    if (!path_resolve(pool, named, &real, &ignored))
        return NULL;
    /* A linked worktree has REPOSITORY/worktrees/NAME, and its history is in REPOSITORY. */
    const char *parent = path_parent(pool, real);
    return same(path_name(parent), "worktrees") ? path_parent(pool, parent) : real;
}

static bool leads_into(const char *path, const char *folder) {
    SCOPED_POOL(local);
    const char *real = NULL;
    Error ignored;
    if (!path || path[0] != '/')
        return false;
    if (!path_resolve(local, path, &real, &ignored))
        return false;
    return path_within(real, folder);
}

/* A script of the control side may need the files beside it, and any command needs its home. */
static bool needs_control_folder(const Strings *words, const char *root) {
    EACH (word, *words)
        if (strstr(*word, root) || leads_into(*word, root))
            return true;
    return leads_into(getenv("HOME"), root);
}

static Strings hidden_paths(Pool *pool, const Project *project, const Strings *words) {
    const bool shows_root = needs_control_folder(words, project->root);
    const Strings private_paths = separation_private_paths(pool, project);
    Strings hidden = {0};
    EACH (path, private_paths) {
        const char *repository = find_repository(pool, *path);
        if (!shows_root || !same(*path, project->root))
            VEC_PUSH(pool, &hidden, *path);
        if (repository && !strings_has(&hidden, repository))
            VEC_PUSH(pool, &hidden, repository);
    }
    return hidden;
}

/* Our own environment, with the warrant and the snapshot added. A sandboxed command gets none of
 * the other WARRANT_ variables, since they hold or name keys, passphrases and tokens. */
static char **command_environment(Pool *pool, const Session *session,
                                  const Confinement *confinement, uint64_t warrant) {
    Strings variables = {0};
    VEC_PUSH(pool, &variables, pool_printf(pool, "PWD=%s", confinement->folder));
    VEC_PUSH(pool, &variables, pool_printf(pool, "WARRANT_ENTRY=%" PRIu64, warrant));
    VEC_PUSH(pool, &variables,
             pool_printf(pool, "WARRANT_SNAPSHOT=%s", session->snapshot.digest.text));

    for (char **inherited = environ; *inherited; inherited++) {
        const bool is_replaced = starts_with(*inherited, "PWD=") ||
                                 starts_with(*inherited, "WARRANT_ENTRY=") ||
                                 starts_with(*inherited, "WARRANT_SNAPSHOT=");
        const bool is_private = !confinement->is_bare && starts_with(*inherited, "WARRANT_");
        if (!is_replaced && !is_private)
            VEC_PUSH(pool, &variables, *inherited);
    }
    return strings_terminated(pool, &variables);
}

/* Waits for the command, and sends it SIGTERM if we are interrupted. A signal can come just before
 * a wait begins, so this polls in short steps and does not block. */
static bool wait_for_command(pid_t pid, int *wait_status) {
    enum { POLL_MILLISECONDS = 20 };
    bool is_terminated = false;
    for (;;) {
        const pid_t ended = waitpid(pid, wait_status, WNOHANG);
        if (ended != 0)
            return ended == pid;

        Error ignored;
        bool must_terminate = poll(NULL, 0, POLL_MILLISECONDS) < 0;
        if (!must_terminate && !is_terminated)
            must_terminate = !interrupt_check(&ignored);
        if (must_terminate) {
            is_terminated = true;
            (void)kill(pid, SIGTERM); /* our own child, not yet waited for */
        }
    }
}

static bool run_command(const Session *session, const char *folder, uint64_t warrant, int *status,
                        Error *error) {
    SCOPED_POOL(local);
    const Call *call = session->call;
    pid_t pid = 0;
    int wait_status = 0;
    *status = NOT_STARTED;
    Confinement confinement = {
        .words = {.items = call->operands.items + 1, .count = call->operands.count - 1},
        .folder = folder,
        .prints_to_errors = call->wants_json,
        .is_bare = call_has(call, OPTION_NO_SANDBOX),
        .scratch = path_parent(local, folder)};
    confinement.variables = command_environment(local, session, &confinement, warrant);
    confinement.hidden = hidden_paths(local, &session->project, &confinement.words);

    if (!confine_start(&confinement, &pid, error))
        return false;
    if (!wait_for_command(pid, &wait_status))
        return FAIL_ERRNO(error, "cannot wait for %s", call->operands.items[1]);
    *status =
        WIFEXITED(wait_status) ? WEXITSTATUS(wait_status) : AFTER_SIGNAL + WTERMSIG(wait_status);
    return true;
}

bool release_deploy(const Session *session, uint64_t warrant, Deployment *deployment,
                    Error *error) {
    SCOPED_POOL(local);
    const Strings *words = &session->call->operands;
    const char *folder = NULL;
    Error start_error;
    if (!unpack_snapshot(local, session, &folder, error))
        return false;
    if (!interrupt_check(error))
        return false;
    const bool has_run = run_command(session, folder, warrant, &deployment->status, &start_error);

    /* The ledger must tell how the command ended, even if the user has interrupted it. */
    interrupt_postpone(local);
    session->ledger->waits_through_interrupts = true;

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
        *error = start_error;
    return has_run;
}
