#include "cli/shared/output_file.h"

#include "base/path.h"
#include "policy/separation.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void close_destination(void *thing) {
    fd_close(&((OutputFile *)thing)->fd);
}

/* A link in the last place is not followed: the builder may have put it there. */
static bool locate(const Call *call, const char **path, Error *error) {
    const char *given = call_option(call, OPTION_OUT, "");
    const char *folder = NULL;
    given = same(given, "-") ? "/dev/stdout" : given;
    if (!path_resolve(call->pool, path_parent(call->pool, given), &folder, error))
        return false;
    *path = path_join(call->pool, folder, path_name(given));
    return true;
}

static bool is_in_workspace(const Session *session, const char *path) {
    const char *named = session->project.workspace.real;
    return (session->workspace && path_within(path, session->workspace)) ||
           (named && path_within(path, named));
}

/* One in the workspace is the builder's, and could be there to keep us waiting. */
static bool is_users_pipe(const Session *session, const char *path) {
    struct stat status;
    return lstat(path, &status) == 0 && S_ISFIFO(status.st_mode) && !is_in_workspace(session, path);
}

bool output_file_is_stdout(const OutputFile *destination) {
    struct stat ours;
    struct stat standard;
    return fstat(destination->fd, &ours) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
           ours.st_dev == standard.st_dev && ours.st_ino == standard.st_ino;
}

static bool open_with(const Session *session, mode_t mode, OutputFile **destination, Error *error) {
    const Call *call = session->call;
    OutputFile *opened = POOL_NEW(call->pool, OutputFile);
    if (!locate(call, &opened->path, error) ||
        !separation_check_output(&session->project, opened->path, error))
        return false;
    const char *folder = path_parent(call->pool, opened->path);
    *destination = opened;
    if (same(folder, "/dev") || path_within(folder, "/proc") ||
        is_users_pipe(session, opened->path)) {
        opened->fd = open(opened->path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
        pool_defer(call->pool, close_destination, opened);
        return opened->fd >= 0 || FAIL_ERRNO(error, "cannot write %s", opened->path);
    }
    struct stat status;
    if (lstat(opened->path, &status) == 0 && S_ISDIR(status.st_mode))
        return FAIL(error, "%s is a folder; name a file", opened->path);
    if (!draft_start(call->pool, opened->path, mode, &opened->draft, error))
        return false;
    opened->fd = opened->draft->fd;
    return true;
}

bool output_file_open(const Session *session, OutputFile **destination, Error *error) {
    return open_with(session, 0666, destination, error);
}

static bool write_to(void *context, const void *bytes, size_t size, Error *error) {
    const OutputFile *destination = context;
    return fd_write(destination->fd, bytes, size) ||
           FAIL_ERRNO(error, "cannot write %s", destination->path);
}

Sink output_file_sink(OutputFile *destination) {
    return (Sink){write_to, destination};
}

bool output_file_finish(const OutputFile *destination, Error *error) {
    return !destination->draft || draft_finish(destination->draft, DRAFT_REPLACE, error);
}

static bool check_audience(const Session *session, Error *error) {
    const char *path = NULL;
    if (!locate(session->call, &path, error))
        return false;
    if (session->call->is_for_builder || !is_in_workspace(session, path))
        return true;
    error_set(error, "%s is in the workspace, and this view tells of hidden checks", path);
    return FAIL_ADVISING(error, "Write it elsewhere%s.",
                         (session->call->command->options & WITH(AUDIENCE)) &&
                                 !call_has(session->call, OPTION_BUNDLE)
                             ? ", or add --audience builder"
                             : "");
}

bool output_file_open_private(const Session *session, bool is_secret, OutputFile **destination,
                              Error *error) {
    return check_audience(session, error) &&
           open_with(session, is_secret ? 0600 : 0666, destination, error);
}

bool output_file_publish(const Session *session, const char *text, json_t *value, Error *error) {
    Call *call = session->call;
    OutputFile *destination = NULL;
    json_own(call->pool, value);
    if (call_has(call, OPTION_OUT) && !(output_file_open(session, &destination, error) &&
                                        write_to(destination, text, strlen(text), error) &&
                                        output_file_finish(destination, error)))
        return false;
    if (call->wants_json && !(destination && output_file_is_stdout(destination)))
        out_json(&call->out, json_incref(value));
    else if (!destination)
        buf_puts(&call->out.text, text);
    return true;
}

bool output_file_redirect(const Session *session, Error *error) {
    Call *call = session->call;
    const Buf text = call->out.text;
    OutputFile *destination = NULL;
    if (!call_has(call, OPTION_OUT))
        return true;
    call->out.text = buf_new(text.pool);
    if (!output_file_open_private(session, false, &destination, error) ||
        !write_to(destination, text.data, text.size, error) ||
        !output_file_finish(destination, error))
        return FAIL_OPENLY(error);
    return true;
}
