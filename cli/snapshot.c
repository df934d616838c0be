/* `warrant snapshot`: prints the digest of the workspace, and with --out writes it as a tar. */
#include "cli/shared/output_file.h"

bool command_snapshot(Call *call, Error *error) {
    Session session;
    OutputFile *destination = NULL;
    Snapshot snapshot;
    if (!session_open_or_none(call, &session, error))
        return false;
    if (!session_list(&session, error))
        return false;
    if (call_has(call, OPTION_OUT) && !output_file_open(&session, &destination, error))
        return false;

    const SnapshotCopies copies = {.tar = destination ? output_file_sink(destination) : (Sink){0}};
    if (!snapshot_take(session.tree, copies, &snapshot, error))
        return false;
    if (destination && !output_file_finish(destination, error))
        return false;

    call->says_yes = true;
    if (destination && output_file_is_stdout(destination))
        return true; /* one more line would change the tar */
    if (!call->wants_json) {
        out_line(&call->out, STYLE_PLAIN, "%s", snapshot.digest.text);
        return true;
    }
    Strings left_out = {0};
    EACH (path, session.tree->left_out)
        VEC_PUSH(call->pool, &left_out, text_percent_encode(call->pool, *path));
    out_json(&call->out,
             json_build("{ss ss? so so so}", "snapshot", snapshot.digest.text, "commit",
                        session.tree->commit, "files", json_count(session.tree->files.count),
                        "bytes", json_count(snapshot.size), "left_out", json_strings(&left_out)));
    return true;
}
