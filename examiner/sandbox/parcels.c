/* The plan and a job's script, as parcels. */
#include "examiner/sandbox/launcher.h"

#include "base/text.h"

#include <inttypes.h>

enum { MOUNT_PARTS = 3 };

static void add_mount(Pool *pool, Strings *list, const SandboxMount *mount) {
    VEC_PUSH(pool, list, mount->source);
    VEC_PUSH(pool, list, mount->target);
    VEC_PUSH(pool, list, mount->in_home);
}

static SandboxMount mount_at(const Strings *list, size_t place) {
    return (SandboxMount){list->items[place], list->items[place + 1], list->items[place + 2]};
}

Buf plan_pack(Pool *pool, const SandboxPlan *plan) {
    Buf parcel = buf_new(pool);
    Strings mounts = {0};
    Strings live = {0};
    EACH (mount, plan->mounts)
        add_mount(pool, &mounts, mount);
    EACH (mount, plan->live) {
        add_mount(pool, &live, &mount->mount);
        VEC_PUSH(pool, &live, mount->is_writable ? "writable" : "");
    }
    parcel_add_text(&parcel, plan->folder);
    parcel_add(&parcel, &mounts);
    parcel_add(&parcel, &live);
    parcel_add(&parcel, &plan->path);
    parcel_add(&parcel, &plan->env);
    parcel_add(&parcel, &plan->private_paths);
    parcel_add(&parcel, &plan->showings);
    return parcel;
}

bool plan_unpack(Pool *pool, int fd, SandboxPlan *plan) {
    Parcel parcel;
    Strings mounts;
    Strings live;
    if (!parcel_open(pool, fd, &parcel) || !parcel_take_text(&parcel, &plan->folder) ||
        !parcel_take(&parcel, &mounts) || !parcel_take(&parcel, &live))
        return false;
    for (size_t i = 0; i + MOUNT_PARTS <= mounts.count; i += MOUNT_PARTS)
        VEC_PUSH(pool, &plan->mounts, mount_at(&mounts, i));
    for (size_t i = 0; i + MOUNT_PARTS < live.count; i += MOUNT_PARTS + 1)
        VEC_PUSH(pool, &plan->live,
                 (LiveMount){mount_at(&live, i), *live.items[i + MOUNT_PARTS] != '\0'});
    return parcel_take(&parcel, &plan->path) && parcel_take(&parcel, &plan->env) &&
           parcel_take(&parcel, &plan->private_paths) && parcel_take(&parcel, &plan->showings);
}

Buf script_pack(Pool *pool, const Job *job) {
    Buf parcel = buf_new(pool);
    parcel_add_text(&parcel, job->id);
    parcel_add_text(&parcel, job->subfolder ? job->subfolder : "");
    parcel_add(&parcel, &job->command);
    parcel_add(&parcel, &job->env);
    parcel_add(&parcel, &job->secrets);
    parcel_add_text(&parcel, pool_printf(pool, "%zu", job->needs.count));
    EACH (programs, job->needs)
        parcel_add(&parcel, programs);
    EACH (service, job->services) {
        parcel_add(&parcel, &service->run);
        parcel_add(&parcel, &service->ready);
        parcel_add_text(&parcel, pool_printf(pool, "%" PRIu64, service->timeout));
    }
    return parcel;
}

static bool take_needs(Pool *pool, Parcel *parcel, Job *job) {
    const char *text = NULL;
    uint64_t count = 0;
    if (!parcel_take_text(parcel, &text) || !text_number(text, UINT32_MAX, &count, &text))
        return false;
    while (job->needs.count < count) {
        Strings programs;
        if (!parcel_take(parcel, &programs))
            return false;
        VEC_PUSH(pool, &job->needs, programs);
    }
    return true;
}

bool script_unpack(Pool *pool, int fd, Job *job) {
    Parcel parcel;
    if (!parcel_open(pool, fd, &parcel) || !parcel_take_text(&parcel, &job->id) ||
        !parcel_take_text(&parcel, &job->subfolder) || !parcel_take(&parcel, &job->command) ||
        !parcel_take(&parcel, &job->env) || !parcel_take(&parcel, &job->secrets) ||
        !take_needs(pool, &parcel, job))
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
