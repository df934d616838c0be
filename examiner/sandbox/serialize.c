#include "examiner/sandbox/serialize.h"

#include "base/text.h"
#include "examiner/sandbox/channel.h"

#include <inttypes.h>

enum { MOUNT_PARTS = 3 };

static void add_mount(Pool *pool, Strings *list, const SandboxMount *mount) {
    VEC_PUSH(pool, list, mount->source);
    VEC_PUSH(pool, list, mount->target);
    VEC_PUSH(pool, list, mount->in_home);
}

static SandboxMount mount_at(const Strings *list, size_t first) {
    return (SandboxMount){.source = list->items[first],
                          .target = list->items[first + 1],
                          .in_home = list->items[first + 2]};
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

static bool take_mounts(Pool *pool, Payload *payload, SandboxPlan *plan) {
    Strings parts;
    if (!payload_take(payload, &parts))
        return false;
    for (size_t i = 0; i + MOUNT_PARTS <= parts.count; i += MOUNT_PARTS)
        VEC_PUSH(pool, &plan->mounts, mount_at(&parts, i));
    return true;
}

/* A live mount has one more part, which is empty unless the mount is writable. */
static bool take_live_mounts(Pool *pool, Payload *payload, SandboxPlan *plan) {
    Strings parts;
    if (!payload_take(payload, &parts))
        return false;
    for (size_t i = 0; i + MOUNT_PARTS < parts.count; i += MOUNT_PARTS + 1) {
        const bool is_writable = *parts.items[i + MOUNT_PARTS] != '\0';
        VEC_PUSH(pool, &plan->live, (LiveMount){mount_at(&parts, i), is_writable});
    }
    return true;
}

bool plan_unpack(Pool *pool, int fd, SandboxPlan *plan) {
    Payload payload;
    if (!payload_open(pool, fd, &payload))
        return false;
    if (!payload_take_text(&payload, &plan->folder))
        return false;
    if (!take_mounts(pool, &payload, plan))
        return false;
    if (!take_live_mounts(pool, &payload, plan))
        return false;
    if (!payload_take(&payload, &plan->path))
        return false;
    if (!payload_take(&payload, &plan->env))
        return false;
    if (!payload_take(&payload, &plan->private_paths))
        return false;
    return payload_take(&payload, &plan->mount_plan);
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

static bool take_number(Payload *payload, uint64_t *number) {
    const char *text = NULL;
    if (!payload_take_text(payload, &text))
        return false;
    return text_number(text, UINT32_MAX, number, &text);
}

static bool take_needs(Pool *pool, Payload *payload, Job *job) {
    uint64_t count = 0;
    if (!take_number(payload, &count))
        return false;
    while (job->needs.count < count) {
        Strings programs;
        if (!payload_take(payload, &programs))
            return false;
        VEC_PUSH(pool, &job->needs, programs);
    }
    return true;
}

/* The services take up the rest of the payload. */
static bool take_services(Pool *pool, Payload *payload, Job *job) {
    while (payload->at < payload->bytes.size) {
        Service service;
        if (!payload_take(payload, &service.run))
            return false;
        if (!payload_take(payload, &service.ready))
            return false;
        if (!take_number(payload, &service.timeout))
            return false;
        VEC_PUSH(pool, &job->services, service);
    }
    return true;
}

bool script_unpack(Pool *pool, int fd, Job *job) {
    Payload payload;
    if (!payload_open(pool, fd, &payload))
        return false;
    if (!payload_take_text(&payload, &job->id))
        return false;
    if (!payload_take_text(&payload, &job->subfolder))
        return false;
    if (!payload_take(&payload, &job->command))
        return false;
    if (!payload_take(&payload, &job->env))
        return false;
    if (!payload_take(&payload, &job->secrets))
        return false;
    if (!take_needs(pool, &payload, job))
        return false;
    return take_services(pool, &payload, job);
}
