/* The plan and a job's script, as payloads. */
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
    Buf payload = buf_new(pool);
    Strings mounts = {0};
    Strings live = {0};
    EACH (mount, plan->mounts)
        add_mount(pool, &mounts, mount);
    EACH (mount, plan->live) {
        add_mount(pool, &live, &mount->mount);
        VEC_PUSH(pool, &live, mount->is_writable ? "writable" : "");
    }
    payload_add_text(&payload, plan->folder);
    payload_add(&payload, &mounts);
    payload_add(&payload, &live);
    payload_add(&payload, &plan->path);
    payload_add(&payload, &plan->env);
    payload_add(&payload, &plan->private_paths);
    payload_add(&payload, &plan->mount_plan);
    return payload;
}

bool plan_unpack(Pool *pool, int fd, SandboxPlan *plan) {
    Payload payload;
    Strings mounts;
    Strings live;
    if (!payload_open(pool, fd, &payload) || !payload_take_text(&payload, &plan->folder) ||
        !payload_take(&payload, &mounts) || !payload_take(&payload, &live))
        return false;
    for (size_t i = 0; i + MOUNT_PARTS <= mounts.count; i += MOUNT_PARTS)
        VEC_PUSH(pool, &plan->mounts, mount_at(&mounts, i));
    for (size_t i = 0; i + MOUNT_PARTS < live.count; i += MOUNT_PARTS + 1)
        VEC_PUSH(pool, &plan->live,
                 (LiveMount){mount_at(&live, i), *live.items[i + MOUNT_PARTS] != '\0'});
    return payload_take(&payload, &plan->path) && payload_take(&payload, &plan->env) &&
           payload_take(&payload, &plan->private_paths) &&
           payload_take(&payload, &plan->mount_plan);
}

Buf script_pack(Pool *pool, const Job *job) {
    Buf payload = buf_new(pool);
    payload_add_text(&payload, job->id);
    payload_add_text(&payload, job->subfolder ? job->subfolder : "");
    payload_add(&payload, &job->command);
    payload_add(&payload, &job->env);
    payload_add(&payload, &job->secrets);
    payload_add_text(&payload, pool_printf(pool, "%zu", job->needs.count));
    EACH (programs, job->needs)
        payload_add(&payload, programs);
    EACH (service, job->services) {
        payload_add(&payload, &service->run);
        payload_add(&payload, &service->ready);
        payload_add_text(&payload, pool_printf(pool, "%" PRIu64, service->timeout));
    }
    return payload;
}

static bool take_needs(Pool *pool, Payload *payload, Job *job) {
    const char *text = NULL;
    uint64_t count = 0;
    if (!payload_take_text(payload, &text) || !text_number(text, UINT32_MAX, &count, &text))
        return false;
    while (job->needs.count < count) {
        Strings programs;
        if (!payload_take(payload, &programs))
            return false;
        VEC_PUSH(pool, &job->needs, programs);
    }
    return true;
}

bool script_unpack(Pool *pool, int fd, Job *job) {
    Payload payload;
    if (!payload_open(pool, fd, &payload) || !payload_take_text(&payload, &job->id) ||
        !payload_take_text(&payload, &job->subfolder) || !payload_take(&payload, &job->command) ||
        !payload_take(&payload, &job->env) || !payload_take(&payload, &job->secrets) ||
        !take_needs(pool, &payload, job))
        return false;
    while (payload.at < payload.bytes.size) {
        Service service;
        const char *timeout = NULL;
        if (!payload_take(&payload, &service.run) || !payload_take(&payload, &service.ready) ||
            !payload_take_text(&payload, &timeout) ||
            !text_number(timeout, UINT32_MAX, &service.timeout, &timeout))
            return false;
        VEC_PUSH(pool, &job->services, service);
    }
    return true;
}
