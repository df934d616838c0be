#include "examiner/diagnose/unchosen_toolchains.h"

#include "base/path.h"
#include "examiner/diagnose/missing_programs.h"
#include "examiner/sandbox/paths.h"

#include <string.h>
#include <sys/inotify.h>
#include <unistd.h>

#define CELL_UNCHOSEN CELL_OWN "/unchosen"

typedef struct Unchosen {
    int events;
    Strings programs;
    Strings started;
} Unchosen;

static void close_events(void *unchosen) {
    fd_close(&((Unchosen *)unchosen)->events);
}

static bool write_scripts(const Stage *stage, const char *path, const Strings *programs,
                          Error *error) {
    SCOPED_POOL(local);
    Unpacker *folder = NULL;
    if (!unpack_start(local, path, stage->owner, 0755, &folder, error))
        return false;
    EACH (program, *programs) {
        Buf script = buf_new(local);
        buf_printf(&script, "#!/bin/sh\nexec %s/%s \"$@\"\n",
                   toolchain_system_folder(local, *program), *program);
        if (!unpack_file(folder, *program, FILE_EXECUTABLE, &script, error))
            return false;
    }
    return true;
}

bool unchosen_add(Stage *stage, Error *error) {
    Pool *pool = stage->pool;
    Unchosen *unchosen = POOL_NEW(pool, Unchosen);
    unchosen->programs = toolchain_unchosen(pool, stage->project);
    if (unchosen->programs.count == 0)
        return true;

    const char *path = path_join(pool, stage->plan.folder, "unchosen");
    if (!write_scripts(stage, path, &unchosen->programs, error))
        return FAIL_OPENLY(error);
    unchosen->events = inotify_init1(IN_NONBLOCK | IN_CLOEXEC);
    pool_defer(pool, close_events, unchosen);
    if (unchosen->events < 0 || inotify_add_watch(unchosen->events, path, IN_OPEN) < 0) {
        error_set_errno(error, "cannot watch %s", path);
        return FAIL_OPENLY(error);
    }

    stage->unchosen = unchosen;
    if (stage->plan.settings.is_bare) {
        VEC_PUSH(pool, &stage->plan.path, path);
        return true;
    }
    VEC_PUSH(pool, &stage->plan.path, CELL_UNCHOSEN);
    VEC_PUSH(pool, &stage->plan.mounts,
             (SandboxMount){.source = path, .target = CELL_UNCHOSEN, .in_home = ""});
    return true;
}

/* Once the kernel has dropped events, any of the programs may have been started. */
static void take_event(Pool *pool, Unchosen *unchosen, const struct inotify_event *event) {
    EACH (program, unchosen->programs) {
        const bool is_named = event->len > 0 && same(event->name, *program);
        const bool is_started = is_named || (event->mask & IN_Q_OVERFLOW);
        if (is_started && !strings_has(&unchosen->started, *program))
            VEC_PUSH(pool, &unchosen->started, *program);
    }
}

Strings unchosen_started(const Stage *stage) {
    Unchosen *unchosen = stage->unchosen;
    if (!unchosen)
        return (Strings){0};
    _Alignas(struct inotify_event) char block[4096];
    for (;;) {
        const ssize_t size = read(unchosen->events, block, sizeof block);
        if (size <= 0)
            break;
        for (size_t at = 0; at < (size_t)size;) {
            const struct inotify_event *event = (const void *)(block + at);
            take_event(stage->pool, unchosen, event);
            at += sizeof *event + event->len;
        }
    }
    return unchosen->started;
}

void unchosen_judge(const Stage *stage, JobEnd *end) {
    SCOPED_POOL(local);
    const Strings started = unchosen_started(stage);
    Error choice = {0};
    if (started.count == 0)
        return;
    if (!toolchain_check(stage->project, &started, &choice))
        job_io_add_note(&end->output, pool_printf(local, "%s. %s", choice.text, choice.advice));
    if (end->outcome.result == RESULT_PASS) {
        end->outcome.result = RESULT_ERROR;
        end->outcome.cause = CAUSE_START;
    }
}
