#include "examiner/sandbox/split/file_use_check.h"

#include "base/file.h"
#include "base/path.h"
#include "examiner/sandbox/paths.h"
#include "examiner/sandbox/split/own_paths.h"
#include "examiner/sandbox/split/syscall_watch.h"

#include <fcntl.h>
#include <string.h>

enum { EXIT_NOT_FOUND = 127 };

FileUseCheck file_use_check_start(Pool *pool, int check_root, int workspace_root) {
    return (FileUseCheck){
        .calls = {.pool = pool, .check_root = check_root, .workspace_root = workspace_root},
        .input.substitute = -1};
}

void file_use_check_add(FileUseCheck *file_use, int listener, size_t service) {
    VEC_PUSH(file_use->calls.pool, &file_use->watched, (Watched){listener, service});
}

void file_use_check_fill_events(const FileUseCheck *file_use, struct pollfd *events) {
    EACH (watched, file_use->watched)
        *events++ = (struct pollfd){watched->listener, POLLIN, 0};
}

static bool is_split(const FileUseCheck *file_use) {
    return file_use->calls.workspace_root >= 0;
}

static bool has_used_builders_files(const FileUseCheck *file_use, size_t service) {
    EACH (known, file_use->used_builders_files)
        if (*known == service)
            return true;
    return false;
}

static void note_use_of_builders_files(FileUseCheck *file_use, size_t service) {
    if (!has_used_builders_files(file_use, service))
        VEC_PUSH(file_use->calls.pool, &file_use->used_builders_files, service);
}

static bool exists(const FileUseCheck *file_use, const char *path) {
    return syscall_watch_stat(file_use->calls.check_root, path, 0, &(struct stat){0});
}

static bool creates(const FileUse *use) {
    return use->kind == USE_CREATE || (use->kind == USE_OPEN && (use->flags & O_CREAT));
}

/* A search of PATH tries execve in each folder, with the bare name as the first argument. */
static bool is_failed_path_search(const FileUseCheck *file_use, const FileUse *use,
                                  const char *path) {
    SCOPED_POOL(local);
    if (exists(file_use, path))
        return false;
    const Strings words = syscall_watch_strings(local, use, use->address);
    return words.count > 0 && !strchr(words.items[0], '/');
}

static bool refuse(const char *verb, const char *path, Error *error) {
    return FAIL(error,
                "the check tried to %s %.500s. Under split it can start the workspace's programs, "
                "but it sees the files only through warrant-run.\n"
                "Put warrant-run before that command, as in `warrant-run grep -r WORD .`, or write "
                "\"isolation: shared\".",
                verb, path);
}

/* Python lists its working folder before its first import. That is harmless, since the stand-ins
 * and blanks have the true names. */
static bool is_python_listing_cwd(const FileUse *use) {
    SCOPED_POOL(local);
    const char *program = path_name(syscall_watch_link(local, use, "exe"));
    return (starts_with(program, "python") || starts_with(program, "pypy")) &&
           same(use->path, syscall_watch_link(local, use, "cwd"));
}

/* A file may not be opened for reading. A folder may, because programs open one just to come back
 * to it; a listing is caught at getdents. */
static bool allow_open(const FileUse *use, const char *path, const struct stat *status,
                       Error *error) {
    if ((use->flags & O_PATH) || (use->flags & O_ACCMODE) == O_WRONLY)
        return true;
    if (!S_ISDIR(status->st_mode))
        return refuse("read", path, error);

    /* Python's getdents of its working folder is let through, so a listing is caught here. Imports
     * name the folder in full, which makes a relative name the check's own listing. */
    const bool is_listing = (use->flags & O_DIRECTORY) && *use->named != '/';
    if (is_listing && is_python_listing_cwd(use))
        return refuse("list", path, error);
    return true;
}

static bool allow_workspace_use(const CallCheck *cells, const FileUse *use, const char *path,
                                Error *error) {
    if (use->kind == USE_LIST) {
        if (is_python_listing_cwd(use))
            return true;
        return refuse("list", path, error);
    }

    /* Stand-ins are made once. They lack the files that the builder's programs have made since, and
     * still have the files that those programs have removed. */
    struct stat ours;
    struct stat theirs;
    const bool is_in_check_cell = syscall_watch_stat(cells->check_root, path, O_NOFOLLOW, &ours);
    const bool is_in_workspace_cell =
        syscall_watch_stat(cells->workspace_root, path, O_NOFOLLOW, &theirs);
    if (is_in_check_cell != is_in_workspace_cell)
        return refuse("look at", path, error);

    if (is_in_check_cell && use->kind == USE_OPEN)
        return allow_open(use, path, &ours, error);
    return true;
}

/* Answers a stat of a stand-in or a blank with the size of the real file. Returns false if the call
 * was not answered, and so is still held. */
static bool answer_with_size(const CallCheck *cells, int listener, const FileUse *use,
                             const char *path) {
    SCOPED_FD int fd = syscall_watch_open(cells->check_root, use->path, O_PATH | O_NOFOLLOW);
    struct stat ours;
    struct stat theirs;
    struct statx extended;
    if (fd < 0 || fstat(fd, &ours) != 0 || !S_ISREG(ours.st_mode))
        return false;
    if (!syscall_watch_stat(cells->workspace_root, path, 0, &theirs))
        return false;
    if (use->kind == USE_STAT) {
        ours.st_uid = ours.st_gid = CELL_USER;
        ours.st_size = theirs.st_size;
        ours.st_blocks = theirs.st_blocks;
        return syscall_watch_answer(listener, use, &ours, sizeof ours);
    }
    if (statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &extended) != 0)
        return false;
    extended.stx_uid = extended.stx_gid = CELL_USER;
    extended.stx_size = (uint64_t)theirs.st_size;
    extended.stx_blocks = (uint64_t)theirs.st_blocks;
    return syscall_watch_answer(listener, use, &extended, sizeof extended);
}

static bool allow_call(CallCheck *calls, const FileUse *use, const char *program, Error *error) {
    SCOPED_POOL(local);
    StandinCall call = {.words = syscall_watch_strings(local, use, use->address),
                        .folder = syscall_watch_link(local, use, "cwd"),
                        .input = syscall_watch_link(local, use, "fd/0")};
    if (call.words.count == 0 || *call.folder != '/')
        return true;

    /* Make the words those of the command that the workspace's cell will run. `program` is either a
     * stand-in in the workspace, or warrant-run. */
    if (path_within(program, CELL_WORKSPACE)) {
        call.words.items[0] = program;
    } else {
        call.words.items++;
        call.words.count--;
    }
    if (call.words.count > 0 && same(call.words.items[0], "--")) {
        call.words.items++;
        call.words.count--;
    }

    /* A variable matters only if it leads to code that the check has put in the shared folder. */
    if (calls->with_code.count > 0)
        call.variables = syscall_watch_strings(local, use, use->variables);
    /* The paths are checked second, because this very call may send the check's tests across. */
    if (!call_check_take_call(calls, &call, error))
        return false;
    return own_paths_refuse(calls, &call, error);
}

static bool serve_execute(FileUseCheck *file_use, const Watched *watched, const FileUse *use,
                          const char *path, Error *error) {
    const bool is_stand_in = path_within(path, CELL_WORKSPACE) || same(path, CELL_BIN "/" RUNNER);
    if (!is_stand_in)
        return true;
    const bool is_there = exists(file_use, path);
    if (!is_there && is_failed_path_search(file_use, use, path))
        return true;
    note_use_of_builders_files(file_use, watched->service);
    /* The program may have been built since the stand-ins were made. */
    if (!is_there)
        return allow_workspace_use(&file_use->calls, use, path, error);
    if (!loop_input_withhold(&file_use->input, watched->listener, use, error))
        return false;
    return allow_call(&file_use->calls, use, path, error);
}

static bool serve_split(FileUseCheck *file_use, const Watched *watched, const FileUse *use,
                        const char *path, Error *error) {
    CallCheck *calls = &file_use->calls;
    if (creates(use)) {
        call_check_note_file(calls, path);
    } else if (use->kind == USE_EXECUTE) {
        if (!serve_execute(file_use, watched, use, path, error))
            return false;
    } else if (path_within(path, CELL_WORKSPACE)) {
        if (!allow_workspace_use(calls, use, path, error))
            return false;
        const bool is_stat = use->kind == USE_STAT || use->kind == USE_STATX;
        if (is_stat && answer_with_size(calls, watched->listener, use, path))
            return true;
    }
    syscall_watch_resume(watched->listener, use);
    return true;
}

/* For a shared check: notes whether a service runs or reads a file of the builder's. It does not
 * count that the service starts in the workspace, or keeps its own data there. */
static void note_service(FileUseCheck *file_use, size_t service, const FileUse *use,
                         const char *path) {
    SCOPED_POOL(local);
    if (has_used_builders_files(file_use, service))
        return;
    if (!path_within(path, CELL_WORKSPACE) && !path_within(use->path, CELL_WORKSPACE))
        return;
    const char *key = pool_printf(local, "%zu%s", service, path);
    if (creates(use) && !exists(file_use, path))
        (void)map_add(file_use->calls.pool, &file_use->made_by_services, key);
    if (map_get(&file_use->made_by_services, key))
        return;
    struct stat status;
    const bool is_file =
        syscall_watch_stat(file_use->calls.check_root, path, 0, &status) && S_ISREG(status.st_mode);
    const bool reads = use->kind == USE_OPEN && (use->flags & (O_ACCMODE | O_PATH)) == O_RDONLY;
    const bool runs = use->kind == USE_EXECUTE && !is_failed_path_search(file_use, use, path);
    if (runs || (reads && is_file))
        note_use_of_builders_files(file_use, service);
}

static Cause serve_one(FileUseCheck *file_use, const Watched *watched, Error *error) {
    SCOPED_POOL(local);
    FileUse use;
    const bool is_seen = syscall_watch_receive(local, watched->listener, &use, error);
    if (is_split(file_use) && !is_seen)
        return CAUSE_SANDBOX;
    if (use.kind == USE_SEEK) {
        loop_input_note_seek(file_use->calls.pool, &file_use->input, &use);
    } else if (use.kind != USE_NONE) {
        const char *path = syscall_watch_real_path(local, file_use->calls.check_root, use.path);
        /* serve_split resumes the call itself, unless it refuses it. */
        if (is_split(file_use))
            return serve_split(file_use, watched, &use, path, error) ? CAUSE_NONE : CAUSE_SPLIT;
        note_service(file_use, watched->service, &use, path);
    }
    syscall_watch_resume(watched->listener, &use);
    return CAUSE_NONE;
}

static void forget_closed_listeners(FileUseCheck *file_use) {
    size_t kept = 0;
    EACH (watched, file_use->watched)
        if (watched->listener >= 0)
            file_use->watched.items[kept++] = *watched;
    file_use->watched.count = kept;
}

Cause file_use_check_serve(FileUseCheck *file_use, const struct pollfd *events, Error *error) {
    for (size_t i = 0; i < file_use->watched.count; i++) {
        Watched *watched = &file_use->watched.items[i];
        if (events[i].revents & POLLIN) {
            const Cause cause = serve_one(file_use, watched, error);
            if (cause != CAUSE_NONE)
                return cause;
        }
        /* The last process that had this filter has ended. */
        if (events[i].revents & POLLHUP)
            fd_close(&watched->listener);
    }
    forget_closed_listeners(file_use);
    return CAUSE_NONE;
}

void file_use_check_judge_service(const FileUseCheck *file_use, size_t service, Outcome *outcome) {
    if (service == 0 || !has_used_builders_files(file_use, service))
        return;
    outcome->result = RESULT_FAIL;
    outcome->cause = CAUSE_NONE;
    error_add_context(&outcome->detail, "the builder's code failed to start");
}

void file_use_check_conclude(const FileUseCheck *file_use, Outcome *outcome) {
    const bool is_error = outcome->result == RESULT_ERROR;
    /* If none of the builder's code has run, status 127 can only be the check's own. */
    const bool is_not_found = !is_error && outcome->exit_status == EXIT_NOT_FOUND;
    const bool ran_only_the_check = is_split(file_use) && file_use->used_builders_files.count == 0;
    if (is_not_found && ran_only_the_check) {
        outcome->result = RESULT_ERROR;
        outcome->cause = CAUSE_START;
        error_set(&outcome->detail, "a command of the check was not found");
    }
    if (!is_error && !loop_input_check(&file_use->input, &outcome->detail)) {
        outcome->result = RESULT_ERROR;
        outcome->cause = CAUSE_SPLIT;
    }
    if (!file_use->calls.shared)
        return;
    outcome->shared_its_code = true;
    if (*outcome->detail.text == '\0')
        error_set(&outcome->detail, "this run counts as shared, not split: %s",
                  file_use->calls.shared);
}
