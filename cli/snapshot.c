#include "cli/destination.h"

static bool list_workspace(Call *call, Session *session, Error *error) {
    const char *root = NULL;
    if (!project_find(call->pool, &root, error))
        return false;
    if (root)
        return session_open(call, LOAD_POLICY, session, error) && session_list(session, error);
    *session = (Session){.call = call, .workspace = call_option(call, OPTION_WORKSPACE, ".")};
    return session_list(session, error);
}

bool command_snapshot(Call *call, Error *error) {
    Session session;
    Destination *destination = NULL;
    Snapshot snapshot;
    if (!list_workspace(call, &session, error) ||
        (call_has(call, OPTION_OUT) &&
         !destination_open(call, session.project.root ? &session.project : NULL, &destination,
                           error)))
        return false;
    const SnapshotCopies copies = {.tar = destination ? destination_sink(destination) : (Sink){0}};
    if (!snapshot_take(session.tree, copies, &snapshot, error) ||
        (destination && !destination_finish(destination, error)))
        return false;
    call->says_yes = true;
    if (!call->wants_json) {
        out_line(&call->out, STYLE_PLAIN, "%s", snapshot.digest.text);
        return true;
    }
    Strings left_out = {0};
    EACH (path, session.tree->left_out)
        VEC_PUSH(call->pool, &left_out, text_percent_encode(call->pool, *path));
    out_json(&call->out,
             json_build("{ss so so so}", "snapshot", snapshot.digest.text, "files",
                        json_count(session.tree->files.count), "bytes", json_count(snapshot.size),
                        "left_out", json_strings(&left_out)));
    return true;
}
