#include "cli/destination.h"

#include "base/path.h"
#include "policy/separation.h"

#include <fcntl.h>

static void close_destination(void *thing) {
    fd_close(&((Destination *)thing)->fd);
}

/* A link in the last place is not followed: the builder may have put it there. */
static bool locate(const Call *call, const char **path, Error *error) {
    const char *given = call_option(call, OPTION_OUT, "");
    const char *folder = NULL;
    if (!path_resolve(call->pool, path_parent(call->pool, given), &folder, error))
        return false;
    *path = path_join(call->pool, folder, path_name(given));
    return true;
}

bool destination_open(Call *call, const Project *project, Destination **destination, Error *error) {
    Destination *opened = POOL_NEW(call->pool, Destination);
    if (!locate(call, &opened->path, error) ||
        (project && !separation_check_output(project, opened->path, error)))
        return false;
    const char *folder = path_parent(call->pool, opened->path);
    *destination = opened;
    if (same(folder, "/dev") || path_within(folder, "/proc")) {
        opened->fd = open(opened->path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC);
        pool_defer(call->pool, close_destination, opened);
        return opened->fd >= 0 || FAIL_ERRNO(error, "cannot write %s", opened->path);
    }
    if (!draft_start(call->pool, opened->path, 0666, &opened->draft, error))
        return false;
    opened->fd = opened->draft->fd;
    return true;
}

static bool write_to(void *context, const void *bytes, size_t size, Error *error) {
    const Destination *destination = context;
    return fd_write(destination->fd, bytes, size) ||
           FAIL_ERRNO(error, "cannot write %s", destination->path);
}

Sink destination_sink(Destination *destination) {
    return (Sink){write_to, destination};
}

bool destination_finish(const Destination *destination, Error *error) {
    return !destination->draft || draft_finish(destination->draft, DRAFT_REPLACE, error);
}

static bool check_audience(const Session *session, Error *error) {
    const char *const workspaces[] = {session->workspace, session->project.workspace.real};
    const char *path = NULL;
    if (!locate(session->call, &path, error))
        return false;
    for (size_t i = 0; i < LENGTH(workspaces); i++)
        if (!session->call->is_for_builder && workspaces[i] && path_within(path, workspaces[i])) {
            error_set(error, "%s is in the workspace, and this view tells of hidden checks", path);
            return FAIL_ADVISING(error, "Write it elsewhere, or add --audience builder.");
        }
    return true;
}

bool destination_redirect(const Session *session, Error *error) {
    Call *call = session->call;
    const Buf text = call->out.text;
    Destination *destination = NULL;
    if (!call_has(call, OPTION_OUT))
        return true;
    call->out.text = buf_new(text.pool);
    if (!check_audience(session, error) ||
        !destination_open(call, &session->project, &destination, error) ||
        !write_to(destination, text.data, text.size, error) ||
        !destination_finish(destination, error))
        return FAIL_OPENLY(error);
    return true;
}
