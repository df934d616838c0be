#include "builder/git/fetch.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "builder/git/private_repo.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define LARGEST_PACK (4 * GIB)
#define LONGEST_LIST (4 * MIB)
enum { BLOCK_SIZE = 64 * 1024, TIMEOUT_SECONDS = 600 };

/* Prints the current branch, a line "ID NAME" for each tip, a NUL, and a pack of the commits that
 * the repository did not have at the start. */
static const char SCRIPT[] =
    "set -e\n"
    "export GIT_DIR=.\n"
    "branch=$(git symbolic-ref -q HEAD) || branch=HEAD\n"
    "tips=$(git rev-list -g refs/stash -- 2>/dev/null | sed 's/$/ " TIP_STASH "/'\n"
    "    [ $branch != HEAD ] || echo $(git rev-parse HEAD) HEAD\n"
    "    git for-each-ref --format='%(objectname) %(refname)' refs/heads)\n"
    "printf '%s\\n%s\\n\\0' $branch \"$tips\"\n"
    "{ sed 's/^/^/' " PRIVATE_START " || :; printf '%s\\n' \"$tips\" | cut -d' ' -f1; } |\n"
    "    git pack-objects -q --revs --stdout\n";

static bool save_stream(int stream, int file, Error *error) {
    char block[BLOCK_SIZE];
    uint64_t total = 0;
    for (;;) {
        const ssize_t size = read(stream, block, sizeof block);
        if (size == 0)
            return true;
        if (!interrupt_check(error))
            return false;
        if (total > LARGEST_PACK)
            return FAIL(error, "they are past the limit of 4 GiB");
        if (size < 0 || !fd_write(file, block, (size_t)size))
            return FAIL_ERRNO(error, "cannot keep them in the cache");
        total += (uint64_t)size;
    }
}

/* A sandbox with only the two repositories. The agent's own sandbox would not do: it mounts paths
 * in the workspace, which the agent may have changed so that the mounts fail. */
static bool start_sandbox(Pool *pool, const AgentGit *git, const Stage *stage, Sandbox **sandbox,
                          Error *error) {
    SandboxPlan *plan = POOL_NEW(pool, SandboxPlan);
    *plan = (SandboxPlan){.settings = stage->plan.settings,
                          .folder = stage->plan.folder,
                          .mounts = stage->plan.mounts,
                          .path = stage->plan.path,
                          .private_paths = stage->plan.private_paths};
    VEC_PUSH(pool, &plan->live, (LiveMount){.mount = git->stand_in});
    VEC_PUSH(pool, &plan->live, (LiveMount){.mount = git->objects});
    VEC_PUSH(pool, &plan->mount_plan, pool_printf(pool, "%c.", SHOW_READ_ONLY));
    return sandbox_start(pool, plan, sandbox, error);
}

static bool run_script(const AgentGit *git, const Stage *stage, int file, Error *error) {
    SCOPED_POOL(local);
    Sandbox *sandbox = NULL;
    __attribute__((cleanup(sandbox_release))) JobHandle job_handle = {-1, -1};
    const char *words[] = {"/bin/sh", "-c", SCRIPT};
    Buf complaint = buf_new(local);
    Outcome outcome;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL_ERRNO(error, "cannot open a channel");
    SCOPED_FD int stream = ends[0];
    SCOPED_FD int far_end = ends[1];
    Job job = {.settings = {.kind = JOB_AGENT,
                            .streams = STREAMS_DATA,
                            .in_workspace = true,
                            .limits = stage->project->baseline.policy.builder.limits},
               .id = "",
               .command = {.items = words, .count = LENGTH(words)},
               .stream = far_end};
    job.settings.limits.timeout = TIMEOUT_SECONDS;

    if (!start_sandbox(local, git, stage, &sandbox, error))
        return false;
    if (!sandbox_submit(sandbox, &job, &job_handle, error))
        return false;
    /* While we hold the far end too, the stream would never end. */
    fd_close(&far_end);
    if (!save_stream(stream, file, error))
        return false;
    if (!sandbox_await(&job_handle, error))
        return false;
    if (!sandbox_read_output(&job_handle, &complaint, error))
        return false;

    sandbox_collect(&job_handle, &outcome);
    if (outcome.result == RESULT_PASS)
        return true;
    return FAIL(error, "%s", outcome.result == RESULT_ERROR ? outcome.detail.text : complaint.data);
}

static bool is_hex(const char *text) {
    return text[strspn(text, "0123456789abcdef")] == '\0';
}

static bool read_tips(Pool *pool, const AgentGit *git, const char *list, Fetched *fetched,
                      Error *error) {
    const Strings lines = strings_split(pool, list, '\n');
    const char *before = pool_printf(pool, "\n%s HEAD\n%s\n", git->head, git->refs);
    fetched->branch = lines.count > 0 ? lines.items[0] : "HEAD";
    for (size_t i = 1; i < lines.count; i++) {
        const Strings words = strings_split(pool, lines.items[i], ' ');
        if (words.count != 2 || !is_hex(words.items[0]))
            return FAIL(error, "its list of them is malformed");
        const bool is_unchanged =
            strstr(before, pool_printf(pool, "\n%s\n", lines.items[i])) != NULL;
        if (!is_unchanged)
            VEC_PUSH(pool, &fetched->tips, (Tip){.id = words.items[0], .name = words.items[1]});
    }
    return true;
}

static void close_pack(void *fd) {
    fd_close(fd);
}

bool fetch_commits(Pool *pool, const AgentGit *git, const Stage *stage, Fetched *fetched,
                   Error *error) {
    Draft *draft = NULL;
    int *file = POOL_NEW(pool, int);
    char *list = pool_alloc(pool, LONGEST_LIST + 1, 1);
    /* The draft is never finished, so the pool removes the file. */
    if (!draft_start(pool, path_join(pool, stage->plan.folder, "pack"), 0600, &draft, error))
        return false;
    if (!run_script(git, stage, draft->fd, error))
        return false;
    if (!file_open(draft->temporary, file, error))
        return false;
    pool_defer(pool, close_pack, file);
    *fetched = (Fetched){.pack = *file};

    /* The list ends at the first NUL, and the pack starts just after it. */
    const ssize_t size = read(*file, list, LONGEST_LIST);
    const ssize_t list_size = (ssize_t)strlen(list);
    if (size <= list_size || lseek(*file, list_size + 1, SEEK_SET) < 0)
        return FAIL(error, "its list of them has no end");
    return read_tips(pool, git, list, fetched, error);
}
