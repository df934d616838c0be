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
    return output_file_open(session, file, error) &&
           (!output_file_is_stdout(*file) ||
            FAIL(error, "--export needs a file: the decision goes to standard output"));
}

bool release_export(const Session *session, OutputFile *file, Error *error) {
    return chunks_read(&session->ledger->store, &session->snapshot.digest, output_file_sink(file),
                       error) &&
           output_file_finish(file, error);
}

static bool make_copy(Pool *pool, const Session *session, const char **folder, Error *error) {
    SCOPED_POOL(local);
    const char *cache = session->project.cache.real;
    const Tree *tree = NULL;
    Unpacker *unpacker = NULL;
    if (!archive_list_stored(local, &session->ledger->store, &session->snapshot.digest, cache,
                             &tree, error) ||
        !temp_folder_make(pool, cache, folder, error))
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

/* The one around a private path, whose history may hold what that does; or NULL. */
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
    Error none;
    if (file_read(pool, named, MIB, &pointer, &none) && starts_with(pointer.data, GIT_POINTER)) {
        const char *target = pointer.data + strlen(GIT_POINTER);
        named = path_join(pool, folder, pool_copy(pool, target, strcspn(target, "\r\n")));
    }
    if (!path_resolve(pool, named, &real, &none))
        return NULL;
    const char *parent = path_parent(pool, real);
    return same(path_name(parent), "worktrees") ? path_parent(pool, parent) : real;
}

static bool leads_into(const char *path, const char *folder) {
    SCOPED_POOL(local);
    const char *real = NULL;
    Error none;
    return path && path[0] == '/' && path_resolve(local, path, &real, &none) &&
           path_within(real, folder);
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

/* Warrant's own variables hold or name keys, passphrases and tokens. */
static char **variables_for(Pool *pool, const Session *session, const Confinement *confinement,
                            uint64_t warrant) {
    Strings variables = {0};
    VEC_PUSH(pool, &variables, pool_printf(pool, "PWD=%s", confinement->folder));
    VEC_PUSH(pool, &variables, pool_printf(pool, "WARRANT_ENTRY=%" PRIu64, warrant));
    VEC_PUSH(pool, &variables,
             pool_printf(pool, "WARRANT_SNAPSHOT=%s", session->snapshot.digest.text));
    for (char **ours = environ; *ours; ours++) {
        const bool is_replaced = starts_with(*ours, "PWD=") ||
                                 starts_with(*ours, "WARRANT_ENTRY=") ||
                                 starts_with(*ours, "WARRANT_SNAPSHOT=");
        const bool is_private = !confinement->is_bare && starts_with(*ours, "WARRANT_");
        if (!is_replaced && !is_private)
            VEC_PUSH(pool, &variables, *ours);
    }
    return strings_terminated(pool, &variables);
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
    Confinement confinement = {
        .words = {.items = call->operands.items + 1, .count = call->operands.count - 1},
        .folder = folder,
        .prints_to_errors = call->wants_json,
        .is_bare = call_has(call, OPTION_NO_SANDBOX),
        .scratch = path_parent(local, folder)};
    confinement.variables = variables_for(local, session, &confinement, warrant);
    confinement.hidden = hidden_paths(local, &session->project, &confinement.words);
    if (!confine_start(&confinement, &pid, error))
        return false;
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
