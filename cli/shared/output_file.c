#include "cli/shared/output_file.h"

#include "base/path.h"
#include "policy/separation.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void close_destination(void *thing) {
    fd_close(&((OutputFile *)thing)->fd);
}

/* Resolves the path of --out, except its last component: a link there may be the builder's. */
static bool locate(const Call *call, const char **path, Error *error) {
    const char *given = call_option(call, OPTION_OUT, "");
    const char *folder = NULL;
    if (same(given, "-"))
        given = "/dev/stdout";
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

/* A pipe in the workspace is the builder's, and opening it could keep us waiting for ever. */
static bool is_users_pipe(const Session *session, const char *path) {
    struct stat status;
    if (lstat(path, &status) != 0)
        return false;
    return S_ISFIFO(status.st_mode) && !is_in_workspace(session, path);
}

bool output_file_is_stdout(const OutputFile *destination) {
    struct stat ours;
    struct stat standard;
    if (fstat(destination->fd, &ours) != 0)
        return false;
    if (fstat(STDOUT_FILENO, &standard) != 0)
        return false;
    return ours.st_dev == standard.st_dev && ours.st_ino == standard.st_ino;
}

static bool open_with_mode(const Session *session, mode_t mode, OutputFile **destination,
                           Error *error) {
    const Call *call = session->call;
    OutputFile *opened = POOL_NEW(call->pool, OutputFile);
    if (!locate(call, &opened->path, error))
        return false;
    if (!separation_check_output(&session->project, opened->path, error))
        return false;
    const char *folder = path_parent(call->pool, opened->path);
    *destination = opened;

    /* A device or a pipe is written in place. A file is written as a draft, and then renamed. */
    const bool is_device = same(folder, "/dev") || path_within(folder, "/proc");
    if (is_device || is_users_pipe(session, opened->path)) {
        opened->fd = open(opened->path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
        pool_defer(call->pool, close_destination, opened);
        if (opened->fd < 0)
            return FAIL_ERRNO(error, "cannot write %s", opened->path);
        return true;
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
    return open_with_mode(session, 0666, destination, error);
}

static bool write_to(void *context, const void *bytes, size_t size, Error *error) {
    const OutputFile *destination = context;
    if (!fd_write(destination->fd, bytes, size))
        return FAIL_ERRNO(error, "cannot write %s", destination->path);
    return true;
}

Sink output_file_sink(OutputFile *destination) {
    return (Sink){.write = write_to, .context = destination};
}

bool output_file_finish(const OutputFile *destination, Error *error) {
    if (!destination->draft)
        return true;
    return draft_finish(destination->draft, DRAFT_REPLACE, error);
}

static bool check_audience(const Session *session, Error *error) {
    const char *path = NULL;
    if (!locate(session->call, &path, error))
        return false;
    if (session->call->is_for_builder || !is_in_workspace(session, path))
        return true;
    error_set(error, "%s is in the workspace, and this view tells of hidden checks", path);
    const bool takes_audience = session->call->command->options & WITH(AUDIENCE);
    if (takes_audience && !call_has(session->call, OPTION_BUNDLE))
        return FAIL_ADVISING(error, "Write it elsewhere, or add --audience builder.");
    return FAIL_ADVISING(error, "Write it elsewhere.");
}

bool output_file_open_private(const Session *session, bool is_secret, OutputFile **destination,
                              Error *error) {
    if (!check_audience(session, error))
        return false;
    return open_with_mode(session, is_secret ? 0600 : 0666, destination, error);
}

bool output_file_publish(const Session *session, const char *text, json_t *value, Error *error) {
    Call *call = session->call;
    OutputFile *destination = NULL;
    json_own(call->pool, value);
    if (call_has(call, OPTION_OUT)) {
        if (!output_file_open(session, &destination, error))
            return false;
        if (!write_to(destination, text, strlen(text), error))
            return false;
        if (!output_file_finish(destination, error))
            return false;
    }

    const bool has_used_stdout = destination && output_file_is_stdout(destination);
    if (call->wants_json && !has_used_stdout)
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
    if (!output_file_open_private(session, false, &destination, error))
        return FAIL_OPENLY(error);
    if (!write_to(destination, text.data, text.size, error))
        return FAIL_OPENLY(error);
    if (!output_file_finish(destination, error))
        return FAIL_OPENLY(error);
    return true;
}
