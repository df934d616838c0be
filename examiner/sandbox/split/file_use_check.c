#include "examiner/sandbox/split/file_use_check.h"

#include "base/file.h"
#include "base/path.h"
#include "examiner/sandbox/paths.h"
#include "examiner/sandbox/split/syscall_watch.h"

#include <fcntl.h>
#include <string.h>

enum { EXIT_NOT_FOUND = 127 };

Observer observer_start(Pool *pool, int check_root, int workspace_root) {
    return (Observer){
        .handover = {.pool = pool, .check_root = check_root, .workspace_root = workspace_root},
        .input.substitute = -1};
}

void observer_add(Observer *observer, int listener, size_t service) {
    VEC_PUSH(observer->handover.pool, &observer->watched, (Watched){listener, service});
}

void observer_fill_events(const Observer *observer, struct pollfd *events) {
    EACH (watched, observer->watched)
        *events++ = (struct pollfd){watched->listener, POLLIN, 0};
}

static bool is_split(const Observer *observer) {
    return observer->handover.workspace_root >= 0;
}

static bool saw_builder(const Observer *observer, size_t service) {
    EACH (known, observer->builders)
        if (*known == service)
            return true;
    return false;
}

static void note_builder(Observer *observer, size_t service) {
    if (!saw_builder(observer, service))
        VEC_PUSH(observer->handover.pool, &observer->builders, service);
}

static bool look(int root, const char *path, int flags, struct stat *status) {
    SCOPED_FD int fd = watch_open(root, path, O_PATH | flags);
    return fd >= 0 && fstat(fd, status) == 0;
}

static bool exists(const Observer *observer, const char *path) {
    return look(observer->handover.check_root, path, 0, &(struct stat){0});
}

static bool creates(const FileUse *use) {
    return use->kind == USE_CREATE || (use->kind == USE_OPEN && (use->flags & O_CREAT));
}

/* A search of PATH tries each folder, with the bare name as the first argument. */
static bool is_search_in_vain(const Observer *observer, const FileUse *use, const char *path) {
    SCOPED_POOL(local);
    if (exists(observer, path))
        return false;
    const Strings words = watch_strings(local, use, use->address);
    return words.count > 0 && !strchr(words.items[0], '/');
}

static bool refuse(const char *deed, const char *path, Error *error) {
    return FAIL(error,
                "the check tried to %s %.500s. Under split it can start the workspace's programs, "
                "but it sees the files only through warrant-run.\n"
                "Put warrant-run before that command, as in `warrant-run grep -r WORD .`, or write "
                "\"isolation: shared\".",
                deed, path);
}

/* Python lists its working folder before its first import. It gets the true names. */
static bool is_pythons_start(const FileUse *use) {
    SCOPED_POOL(local);
    const char *program = path_name(watch_link(local, use, "exe"));
    return (starts_with(program, "python") || starts_with(program, "pypy")) &&
           same(use->path, watch_link(local, use, "cwd"));
}

/* A folder may be opened, since programs do that only to come back to it. */
static bool allow_open(const FileUse *use, const char *path, const struct stat *status,
                       Error *error) {
    if ((use->flags & O_PATH) || (use->flags & O_ACCMODE) == O_WRONLY)
        return true;
    if (!S_ISDIR(status->st_mode))
        return refuse("read", path, error);
    /* Python's imports name the folder in full, so this is the check's own listing. */
    const bool is_listing = (use->flags & O_DIRECTORY) && *use->named != '/';
    return !is_listing || !is_pythons_start(use) || refuse("list", path, error);
}

/* Stand-ins are made once, so they lack what the builder's programs have made since, and have what
 * those have removed. */
static bool allow_look(const Handover *cells, const FileUse *use, const char *path, Error *error) {
    struct stat ours;
    struct stat theirs;
    if (use->kind == USE_LIST)
        return is_pythons_start(use) || refuse("list", path, error);
    const bool is_here = look(cells->check_root, path, O_NOFOLLOW, &ours);
    if (is_here != look(cells->workspace_root, path, O_NOFOLLOW, &theirs))
        return refuse("look at", path, error);
    return !is_here || use->kind != USE_OPEN || allow_open(use, path, &ours, error);
}

/* A stat of a stand-in or a blank gives the size of the real file. False if it is none such. */
static bool answer_with_size(const Handover *cells, int listener, const FileUse *use,
                             const char *path) {
    SCOPED_FD int fd = watch_open(cells->check_root, use->path, O_PATH | O_NOFOLLOW);
    struct stat ours;
    struct stat theirs;
    struct statx extended;
    if (fd < 0 || fstat(fd, &ours) != 0 || !S_ISREG(ours.st_mode) ||
        !look(cells->workspace_root, path, 0, &theirs))
        return false;
    if (use->kind == USE_STAT) {
        ours.st_uid = ours.st_gid = CELL_USER;
        ours.st_size = theirs.st_size;
        ours.st_blocks = theirs.st_blocks;
        return watch_answer(listener, use, &ours, sizeof ours);
    }
    if (statx(fd, "", AT_EMPTY_PATH, STATX_BASIC_STATS, &extended) != 0)
        return false;
    extended.stx_uid = extended.stx_gid = CELL_USER;
    extended.stx_size = (uint64_t)theirs.st_size;
    extended.stx_blocks = (uint64_t)theirs.st_blocks;
    return watch_answer(listener, use, &extended, sizeof extended);
}

static bool allow_call(Handover *handover, const FileUse *use, const char *program, Error *error) {
    SCOPED_POOL(local);
    HandoverCall call = {.words = watch_strings(local, use, use->address),
                         .folder = watch_link(local, use, "cwd"),
                         .input = watch_link(local, use, "fd/0")};
    if (call.words.count == 0 || *call.folder != '/')
        return true;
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
    /* Variables can only lead to code that has been handed over. */
    if (handover->with_code.count > 0)
        call.variables = watch_strings(local, use, use->variables);
    /* The paths come after, since this call may be the one that takes the tests across. */
    if (!handover_take_call(handover, &call, error))
        return false;
    return handover_check_paths(handover, &call, error);
}

static bool serve_start(Observer *observer, const Watched *watched, const FileUse *use,
                        const char *path, Error *error) {
    const bool is_stand_in = path_within(path, CELL_WORKSPACE) || same(path, CELL_BIN "/" RUNNER);
    if (!is_stand_in)
        return true;
    const bool is_there = exists(observer, path);
    if (!is_there && is_search_in_vain(observer, use, path))
        return true;
    note_builder(observer, watched->service);
    /* The program may have been built since the stand-ins were made. */
    if (!is_there)
        return allow_look(&observer->handover, use, path, error);
    return loop_input_withhold(&observer->input, watched->listener, use, error) &&
           allow_call(&observer->handover, use, path, error);
}

static bool serve_split(Observer *observer, const Watched *watched, const FileUse *use,
                        const char *path, Error *error) {
    Handover *handover = &observer->handover;
    if (creates(use)) {
        handover_note_file(handover, path);
    } else if (use->kind == USE_EXECUTE) {
        if (!serve_start(observer, watched, use, path, error))
            return false;
    } else if (path_within(path, CELL_WORKSPACE)) {
        if (!allow_look(handover, use, path, error))
            return false;
        const bool is_stat = use->kind == USE_STAT || use->kind == USE_STATX;
        if (is_stat && answer_with_size(handover, watched->listener, use, path))
            return true;
    }
    watch_resume(watched->listener, use);
    return true;
}

/* A service that only starts in the workspace, or keeps its data there, is still the principal's.
 */
static void note_service(Observer *observer, size_t service, const FileUse *use, const char *path) {
    SCOPED_POOL(local);
    if (saw_builder(observer, service))
        return;
    if (!path_within(path, CELL_WORKSPACE) && !path_within(use->path, CELL_WORKSPACE))
        return;
    const char *key = pool_printf(local, "%zu%s", service, path);
    if (creates(use) && !exists(observer, path))
        (void)map_add(observer->handover.pool, &observer->made, key);
    if (map_get(&observer->made, key))
        return;
    struct stat status;
    const bool is_file =
        look(observer->handover.check_root, path, 0, &status) && S_ISREG(status.st_mode);
    const bool reads = use->kind == USE_OPEN && (use->flags & (O_ACCMODE | O_PATH)) == O_RDONLY;
    const bool runs = use->kind == USE_EXECUTE && !is_search_in_vain(observer, use, path);
    if (runs || (reads && is_file))
        note_builder(observer, service);
}

static Cause serve_one(Observer *observer, const Watched *watched, Error *error) {
    SCOPED_POOL(local);
    FileUse use;
    const bool is_seen = watch_receive(local, watched->listener, &use, error);
    if (is_split(observer) && !is_seen)
        return CAUSE_SANDBOX;
    if (use.kind == USE_SEEK) {
        loop_input_note_seek(observer->handover.pool, &observer->input, &use);
    } else if (use.kind != USE_NONE) {
        const char *path = watch_real_path(local, observer->handover.check_root, use.path);
        if (is_split(observer))
            return serve_split(observer, watched, &use, path, error) ? CAUSE_NONE : CAUSE_SPLIT;
        note_service(observer, watched->service, &use, path);
    }
    watch_resume(watched->listener, &use);
    return CAUSE_NONE;
}

Cause observer_serve(Observer *observer, const struct pollfd *events, Error *error) {
    size_t kept = 0;
    for (size_t i = 0; i < observer->watched.count; i++) {
        Watched *watched = &observer->watched.items[i];
        const Cause cause =
            (events[i].revents & POLLIN) ? serve_one(observer, watched, error) : CAUSE_NONE;
        if (cause != CAUSE_NONE)
            return cause;
        if (events[i].revents & POLLHUP)
            fd_close(&watched->listener);
    }
    EACH (watched, observer->watched)
        if (watched->listener >= 0)
            observer->watched.items[kept++] = *watched;
    observer->watched.count = kept;
    return CAUSE_NONE;
}

void observer_judge_service(const Observer *observer, size_t service, Outcome *outcome) {
    if (service == 0 || !saw_builder(observer, service))
        return;
    outcome->result = RESULT_FAIL;
    outcome->cause = CAUSE_NONE;
    error_add_context(&outcome->detail, "the builder's code failed to start");
}

void observer_conclude(const Observer *observer, Outcome *outcome) {
    const bool is_error = outcome->result == RESULT_ERROR;
    /* None of the builder's code has run, so the status is the check's own. */
    if (is_split(observer) && !is_error && outcome->exit_status == EXIT_NOT_FOUND &&
        observer->builders.count == 0) {
        outcome->result = RESULT_ERROR;
        outcome->cause = CAUSE_START;
        error_set(&outcome->detail, "a command of the check was not found");
    }
    if (!is_error && !loop_input_check(&observer->input, &outcome->detail)) {
        outcome->result = RESULT_ERROR;
        outcome->cause = CAUSE_SPLIT;
    }
    if (!observer->handover.shared)
        return;
    outcome->shared_its_code = true;
    if (*outcome->detail.text == '\0')
        error_set(&outcome->detail, "this run counts as shared, not split: %s",
                  observer->handover.shared);
}
