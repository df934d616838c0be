#include "extras/outcomes/program/probe.h"

#include "base/interrupt.h"
#include "base/text.h"
#include "examiner/prepare/job_io.h"
#include "examiner/script/rewrite.h"
#include "extras/outcomes/lib/probes_key.h"

static bool run_one(Pool *pool, const Project *project, const Probe *probe, const Strings *env,
                    JobEnd *end, Error *error) {
    SCOPED_POOL(local);
    Stage *stage = POOL_NEW(local, Stage);
    Sandbox *sandbox = NULL;
    __attribute__((cleanup(sandbox_release))) JobHandle job_handle = {-1, -1};
    Job job = {.settings = {.kind = JOB_TOOL,
                            .network = probe->network,
                            .limits = project->baseline.policy.sandbox.limits},
               .id = "",
               .command = rewrite_command(local, &probe->command),
               .env = *env};
    job.settings.limits.timeout = probe->timeout;
    if (!job_io_fetch_secrets(local, &probe->secrets, &job.secrets, error))
        return false;
    if (!stage_open(local, project, false, stage, error))
        return false;
    if (!stage_start(stage, &sandbox, error))
        return false;
    if (!sandbox_submit(sandbox, &job, &job_handle, error))
        return false;
    if (!sandbox_await(&job_handle, error))
        return false;
    return job_io_collect(pool, &job_handle, &probe->command, &job.secrets, end, error);
}

static Match match_of(const Outcome *outcome) {
    if (outcome->result == RESULT_PASS)
        return MATCH_YES;
    if (outcome->result == RESULT_FAIL && outcome->exit_status == 1)
        return MATCH_NO;
    return MATCH_INCONCLUSIVE;
}

bool probes_run(Pool *pool, const Project *project, const char *gate, const Strings *env,
                Store *store, ProbeResults *results, Error *error) {
    *results = (ProbeResults){0};
    EACH (probe, *probes_of(&project->baseline.policy)) {
        SCOPED_POOL(local);
        ProbeResult result = {.probe = probe->id, .is_independent = probe->is_independent};
        JobEnd end;
        Error unstarted;
        if (!same(probe->gate, gate))
            continue;
        if (run_one(local, project, probe, env, &end, &unstarted)) {
            result.match = match_of(&end.outcome);
        } else {
            end.output = buf_new(local);
            job_io_add_note(&end.output, unstarted.text);
        }
        if (!interrupt_check(error))
            return false;
        if (!store_put(store, end.output.data, end.output.size, &result.output, error))
            return false;
        result.words = text_excerpt(pool, end.output.data, end.output.size);
        VEC_PUSH(pool, results, result);
    }
    return true;
}
