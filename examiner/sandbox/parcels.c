/* The plan and a job's script, as parcels. */
#include "examiner/sandbox/launcher.h"

enum { MOUNT_PARTS = 3 };

Buf plan_pack(Pool *pool, const SandboxPlan *plan) {
    Buf parcel = buf_new(pool);
    Strings mounts = {0};
    EACH (mount, plan->mounts) {
        VEC_PUSH(pool, &mounts, mount->source);
        VEC_PUSH(pool, &mounts, mount->target);
        VEC_PUSH(pool, &mounts, mount->in_home);
    }
    parcel_add_text(&parcel, plan->folder);
    parcel_add(&parcel, &mounts);
    parcel_add(&parcel, &plan->path);
    parcel_add(&parcel, &plan->env);
    parcel_add(&parcel, &plan->private_paths);
    parcel_add(&parcel, &plan->executables);
    return parcel;
}

bool plan_unpack(Pool *pool, int fd, SandboxPlan *plan) {
    Parcel parcel;
    Strings mounts;
    if (!parcel_open(pool, fd, &parcel) || !parcel_take_text(&parcel, &plan->folder) ||
        !parcel_take(&parcel, &mounts))
        return false;
    for (size_t i = 0; i + MOUNT_PARTS <= mounts.count; i += MOUNT_PARTS)
        VEC_PUSH(pool, &plan->mounts,
                 (SandboxMount){mounts.items[i], mounts.items[i + 1], mounts.items[i + 2]});
    return parcel_take(&parcel, &plan->path) && parcel_take(&parcel, &plan->env) &&
           parcel_take(&parcel, &plan->private_paths) && parcel_take(&parcel, &plan->executables);
}

Buf script_pack(Pool *pool, const Job *job) {
    Buf parcel = buf_new(pool);
    parcel_add_text(&parcel, job->id);
    parcel_add(&parcel, &job->command);
    parcel_add(&parcel, &job->env);
    return parcel;
}

bool script_unpack(Pool *pool, int fd, Job *job) {
    Parcel parcel;
    return parcel_open(pool, fd, &parcel) && parcel_take_text(&parcel, &job->id) &&
           parcel_take(&parcel, &job->command) && parcel_take(&parcel, &job->env) &&
           job->command.count > 0;
}
