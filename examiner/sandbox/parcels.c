/* The plan and a job's script, as parcels. */
#include "examiner/sandbox/launcher.h"

#include "base/text.h"

#include <inttypes.h>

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
           parcel_take(&parcel, &plan->private_paths);
}

Buf script_pack(Pool *pool, const Job *job) {
    Buf parcel = buf_new(pool);
    parcel_add_text(&parcel, job->id);
    parcel_add(&parcel, &job->command);
    parcel_add(&parcel, &job->env);
    parcel_add(&parcel, &job->secrets);
    EACH (service, job->services) {
        parcel_add(&parcel, &service->run);
        parcel_add(&parcel, &service->ready);
        parcel_add_text(&parcel, pool_printf(pool, "%" PRIu64, service->timeout));
    }
    return parcel;
}

bool script_unpack(Pool *pool, int fd, Job *job) {
    Parcel parcel;
    if (!parcel_open(pool, fd, &parcel) || !parcel_take_text(&parcel, &job->id) ||
        !parcel_take(&parcel, &job->command) || !parcel_take(&parcel, &job->env) ||
        !parcel_take(&parcel, &job->secrets))
        return false;
    while (parcel.at < parcel.bytes.size) {
        Service service;
        const char *timeout = NULL;
        if (!parcel_take(&parcel, &service.run) || !parcel_take(&parcel, &service.ready) ||
            !parcel_take_text(&parcel, &timeout) ||
            !text_number(timeout, UINT32_MAX, &service.timeout, &timeout))
            return false;
        VEC_PUSH(pool, &job->services, service);
    }
    return true;
}
