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
} Report;

static void add_diagnosis(Report *report, const char *name, Health health, const char *detail,
                          const char *fix) {
    report->is_broken |= health == HEALTH_BROKEN;
    VEC_PUSH(report->pool, &report->list,
             (Diagnosis){.name = name,
                         .health = health,
                         .detail = text_clean(report->pool, detail),
                         .fix = health == HEALTH_GOOD ? NULL : fix});
}

static bool parse_release(const char *release, uint64_t *major, uint64_t *minor) {
    const char *rest = NULL;
    if (!text_number(release, UINT16_MAX, major, &rest))
        return false;
    if (*rest != '.')
        return false;
    return text_number(rest + 1, UINT16_MAX, minor, &rest);
}

static void try_kernel(Report *report) {
    struct utsname system = {.release = "unknown"};
    uint64_t major = 0;
    uint64_t minor = 0;
    const bool is_known = uname(&system) == 0 && parse_release(system.release, &major, &minor);
    const bool is_new_enough =
        is_known && (major > OLDEST_MAJOR || (major == OLDEST_MAJOR && minor >= OLDEST_MINOR));
    add_diagnosis(report, "kernel", is_new_enough ? HEALTH_GOOD : HEALTH_BROKEN,
                  pool_printf(report->pool, "Linux %s", system.release),
                  "Use Linux 5.14 or newer.");
}

static void try_features(Report *report) {
    for (Trial trial = 0; trial < TRIAL_COUNT; trial++) {
        Error error;
        if (trial_run(trial, &error)) {
            add_diagnosis(report, TRIAL_NAMES[trial], HEALTH_GOOD, "works", NULL);
            continue;
        }
        add_diagnosis(report, TRIAL_NAMES[trial], HEALTH_BROKEN, error.text,
                      kernel_advice_for_trial(report->pool, trial));
        if (trial == TRIAL_USER_NAMESPACES) /* the others are tried inside one */
            return;
    }
}

static bool run_job(Pool *pool, const Sandbox *sandbox, const Job *job, JobEnd *end, Error *error) {
    __attribute__((cleanup(sandbox_release))) JobHandle job_handle = {-1, -1};
    if (!sandbox_submit(sandbox, job, &job_handle, error))
        return false;
    if (!sandbox_await(&job_handle, error))
        return false;
    return job_io_collect(pool, &job_handle, &job->command, &job->secrets, end, error);
}

static void try_job(Report *report, const Sandbox *sandbox, const char *name, JobSettings settings,
                    const char *script, const char *fix) {
    const char *words[] = {"bash", "-c", script};
    Job job = {
        .settings = settings, .id = "doctor", .command = {.items = words, .count = LENGTH(words)}};
    JobEnd end;
    Error error;
    job.settings.limits = (Limits){
        .timeout = TRIAL_SECONDS, .memory = GIB, .processes = 64, .disk = 16 * MIB, .output = MIB};
    if (!run_job(report->pool, sandbox, &job, &end, &error)) {
        add_diagnosis(report, name, HEALTH_BROKEN, error.text, fix);
        return;
    }

    const bool passed = end.outcome.result == RESULT_PASS;
    /* Making the stand-ins only prepares the split job, so it is reported only if it fails. */
    if (passed && settings.kind == JOB_STANDINS)
        return;
    Health health = HEALTH_GOOD;
    if (!passed)
        health = settings.kind == JOB_TOOL ? HEALTH_REDUCED : HEALTH_BROKEN;
    end.output.data[strcspn(end.output.data, "\n")] = '\0';
    add_diagnosis(report, name, health, end.output.data, fix);
}

static void report_host_features(Report *report, HostFeatures features) {
    if (features.overlays)
        add_diagnosis(report, "overlays", HEALTH_GOOD, "each check gets an overlay", NULL);
    else
        add_diagnosis(
            report, "overlays", HEALTH_REDUCED,
            "each check gets a plain copy: as isolated, but slower, and it counts against "
            "limits.disk",
            "Overlays need Linux 6.6 or newer with overlayfs, and a cache on a local file system.");

    if (features.cgroups)
        add_diagnosis(report, "cgroup", HEALTH_GOOD, "a delegated cgroup v2 enforces the limits",
                      NULL);
    else
        add_diagnosis(
            report, "cgroup", HEALTH_REDUCED,
            "none is delegated, so rlimits and a watchdog enforce the limits",
            "For exact limits, name in WARRANT_CGROUP an empty cgroup v2 that is delegated to "
            "you, as by\n"
            "`systemd-run --user --scope -p Delegate=yes`, and has memory and pids in its\n"
            "cgroup.subtree_control. Warrant must itself start in a cgroup below that one.");
}

/* Starts real cells, on an empty workspace. */
static bool try_cells(Report *report, const Project *project, Error *error) {
    SCOPED_POOL(local);
    const Tree empty = {.path = "", .root = -1, .is_spool = true};
    const View nothing = {.digest = DIGEST_ZERO};
    JobSettings settings = {.isolation = ISOLATION_SHARED};
    Sandbox *sandbox = NULL;
    Snapshot snapshot;
    Stage stage;
    if (!stage_open(local, project, false, &stage, error))
        return false;
    if (!stage_snapshot(&stage, &empty, NULL, &snapshot, error))
        return false;
    if (!stage_view(&stage, &nothing, &settings.view, error))
        return false;
    if (!stage_start(&stage, &sandbox, error))
        return false;

    const HostFeatures host_features = sandbox_host_features(sandbox);
    try_job(report, sandbox, "shared", settings, "echo 'a check ran in a cell'", NULL);
    try_job(report, sandbox, "split", (JobSettings){.kind = JOB_STANDINS}, "", NULL);
    settings.isolation = ISOLATION_SPLIT;
    try_job(report, sandbox, "split", settings,
            "warrant-run echo 'a check ran a program in a second cell'", NULL);
    try_job(report, sandbox, "git", (JobSettings){.kind = JOB_TOOL}, "git --version",
            "Only --rev needs it. Install git.");
    report_host_features(report, host_features);
    return true;
}

Diagnoses doctor_examine(Pool *pool, const Project *project) {
    Report report = {.pool = pool};
    Error error;
    try_kernel(&report);
    try_features(&report);
    if (!report.is_broken && !try_cells(&report, project, &error))
        add_diagnosis(&report, "cells", HEALTH_BROKEN, error.text,
                      "If the cache is at fault, set WARRANT_HOME to a folder that you can write.");
    return report.list;
}
