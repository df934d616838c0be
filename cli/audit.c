/* `warrant audit`: checks a pack against a trusted key. It needs no project. */
#include "report/audit.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/temp_folder.h"
#include "cli/shared/session.h"
#include "cli/terminal.h"

#include <stdlib.h>

static void discard_folder(void *folder) {
    temp_folder_discard(folder);
}

/* The cache is a temporary folder: an auditor may have no home to write in, and nothing of the pack
 * is to remain afterwards. */
static bool open_without_project(Pool *pool, Project *project, Error *error) {
    const char *temporary = getenv("TMPDIR");
    const char *folder = NULL;
    char *pattern =
        pool_printf(pool, "%s/warrant-audit-XXXXXX", temporary && *temporary ? temporary : "/tmp");
    if (!project_open_none(pool, project, error))
        return false;
    if (!mkdtemp(pattern))
        return FAIL_ERRNO(error, "cannot make a folder in %s", path_parent(pool, pattern));
    pool_defer(pool, discard_folder, pattern);
    if (!path_resolve(pool, pattern, &folder, error))
        return false;
    project->cache = (Place){.named = folder, .real = folder};
    return true;
}

bool command_audit(Call *call, Error *error) {
    const char *checkpoint = call_option(call, OPTION_CHECKPOINT, NULL);
    Project project;
    SignedNotes note;
    ReplayOptions replay = {.project = &project,
                            .allows_host = call_has(call, OPTION_ALLOW_HOST),
                            .watcher = terminal_watcher(false)};
    PackAuditOptions options = {.path = call->operands.items[0],
                                .project = &project,
                                .artifact = call_option(call, OPTION_ARTIFACT, NULL),
                                .checkpoint = checkpoint ? &note : NULL,
                                .replay = call_has(call, OPTION_REPLAY) ? &replay : NULL};

    if (replay.allows_host && !options.replay)
        return FAIL(error, "--allow-host goes with --replay");
    if (!call_jobs(call, &replay.at_once, error))
        return false;
    if (!keyring_read_public(call->pool, call_option(call, OPTION_TRUST, ""), &options.trusted,
                             error))
        return false;
    if (checkpoint && !checkpoint_load(call->pool, checkpoint, &note, error))
        return false;
    if (!open_without_project(call->pool, &project, error))
        return false;

    const PackAudit audit = pack_audit_run(call->pool, &options);
    if (!interrupt_check(error))
        return false;
    if (call->wants_json)
        out_json(&call->out, audit_view_json(&audit, options.trusted));
    else
        audit_view_print(&call->out, &audit, options.trusted);
    call->says_yes = audit.errors.count == 0;
    return true;
}
