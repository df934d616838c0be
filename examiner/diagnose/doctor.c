#include "examiner/diagnose/doctor.h"

#include "examiner/diagnose/kernel_advice.h"
#include "examiner/prepare/job_io.h"
#include "examiner/sandbox/kernel_features.h"

#include <string.h>
#include <sys/utsname.h>

enum { OLDEST_MAJOR = 5, OLDEST_MINOR = 14, TRIAL_SECONDS = 30 };

typedef struct {
    Pool *pool;
    Diagnoses list;
    bool is_broken;
} Connection;

static void note(Connection *visit, const char *name, Health health, const char *detail,
                 const char *fix) {
    visit->is_broken |= health == HEALTH_BROKEN;
    VEC_PUSH(visit->pool, &visit->list,
             (Diagnosis){name, health, text_clean(visit->pool, detail),
                         health == HEALTH_GOOD ? NULL : fix});
}

static void try_kernel(Connection *visit) {
    struct utsname system = {.release = "unknown"};
    uint64_t major = 0;
    uint64_t minor = 0;
    const char *rest = NULL;
    const bool is_known = uname(&system) == 0 &&
                          text_number(system.release, UINT16_MAX, &major, &rest) && *rest == '.' &&
                          text_number(rest + 1, UINT16_MAX, &minor, &rest);
    const bool is_new =
        is_known && (major > OLDEST_MAJOR || (major == OLDEST_MAJOR && minor >= OLDEST_MINOR));
    note(visit, "kernel", is_new ? HEALTH_GOOD : HEALTH_BROKEN,
         pool_printf(visit->pool, "Linux %s", system.release), "Use Linux 5.14 or newer.");
}

static void try_features(Connection *visit) {
    for (Trial trial = 0; trial < TRIAL_COUNT; trial++) {
        Error error;
        if (trial_run(trial, &error)) {
            note(visit, TRIAL_NAMES[trial], HEALTH_GOOD, "works", NULL);
            continue;
        }
        note(visit, TRIAL_NAMES[trial], HEALTH_BROKEN, error.text, remedy_for(visit->pool, trial));
        if (trial == TRIAL_USER_NAMESPACES) /* the others are tried inside one */
            return;
    }
}

static void try_job(Connection *visit, const Sandbox *sandbox, const char *name, JobSettings terms,
                    const char *script, const char *fix) {
    __attribute__((cleanup(sandbox_release))) JobHandle job_handle = {-1, -1};
    const char *words[] = {"bash", "-c", script};
    Job job = {.terms = terms, .id = "doctor", .command = {.items = words, .count = LENGTH(words)}};
    JobEnd end;
    Error error;
    job.terms.limits = (Limits){TRIAL_SECONDS, GIB, 64, 16 * MIB, MIB};
    if (!sandbox_submit(sandbox, &job, &job_handle, &error) ||
        !sandbox_await(&job_handle, &error) ||
        !job_io_collect(visit->pool, &job_handle, &job.command, &job.secrets, &end, &error)) {
        note(visit, name, HEALTH_BROKEN, error.text, fix);
        return;
    }
    const bool passed = end.outcome.result == RESULT_PASS;
    end.output.data[strcspn(end.output.data, "\n")] = '\0';
    if (!passed || terms.kind != JOB_STANDINS)
        note(visit, name,
             passed                   ? HEALTH_GOOD
             : terms.kind == JOB_TOOL ? HEALTH_REDUCED
                                      : HEALTH_BROKEN,
             end.output.data, fix);
}

/* The real thing, on an empty workspace. */
static bool try_cells(Connection *visit, const Project *project, Error *error) {
    SCOPED_POOL(local);
    const Tree empty = {.path = "", .root = -1, .is_spool = true};
    const View nothing = {.digest = DIGEST_ZERO};
    JobSettings terms = {.isolation = ISOLATION_SHARED};
    Sandbox *sandbox = NULL;
    Snapshot snapshot;
    Stage stage;
    if (!stage_open(local, project, false, &stage, error) ||
        !stage_snapshot(&stage, &empty, NULL, &snapshot, error) ||
        !stage_view(&stage, &nothing, &terms.view, error) || !stage_start(&stage, &sandbox, error))
        return false;
    const HostFeatures host_features = sandbox_host_features(sandbox);
    try_job(visit, sandbox, "shared", terms, "echo 'a check ran in a cell'", NULL);
    try_job(visit, sandbox, "split", (JobSettings){.kind = JOB_STANDINS}, "", NULL);
    terms.isolation = ISOLATION_SPLIT;
    try_job(visit, sandbox, "split", terms,
            "warrant-run echo 'a check ran a program in a second cell'", NULL);
    try_job(visit, sandbox, "git", (JobSettings){.kind = JOB_TOOL}, "git --version",
            "Only --rev needs it. Install git.");
    note(visit, "overlays", host_features.overlays ? HEALTH_GOOD : HEALTH_REDUCED,
         host_features.overlays
             ? "each check gets an overlay"
             : "each check gets a plain copy: as isolated, but slower, and it counts "
               "against limits.disk",
         "Overlays need Linux 6.6 or newer with overlayfs, and a cache on a local file system.");
    note(visit, "cgroup", host_features.cgroups ? HEALTH_GOOD : HEALTH_REDUCED,
         host_features.cgroups ? "a delegated cgroup v2 enforces the limits"
                               : "none is delegated, so rlimits and a watchdog enforce the limits",
         "For exact limits, name in WARRANT_CGROUP an empty cgroup v2 that is delegated to you, as "
         "by\n"
         "`systemd-run --user --scope -p Delegate=yes`, and has memory and pids in its\n"
         "cgroup.subtree_control. Warrant must itself start in a cgroup below that one.");
    return true;
}

Diagnoses doctor_examine(Pool *pool, const Project *project) {
    Connection visit = {.pool = pool};
    Error error;
    try_kernel(&visit);
    try_features(&visit);
    if (!visit.is_broken && !try_cells(&visit, project, &error))
        note(&visit, "cells", HEALTH_BROKEN, error.text,
             "If the cache is at fault, set WARRANT_HOME to a folder that you can write.");
    return visit.list;
}
