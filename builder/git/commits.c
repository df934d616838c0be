#include "builder/git/commits.h"

#include "base/interrupt.h"
#include "base/path.h"

#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define LARGEST_PACK (4 * GIB)
enum { BLOCK_SIZE = 64 * 1024, LONGEST_ID = 64, PATIENCE_SECONDS = 600 };

/* Prints HEAD's ID, padded to one size, and the pack; or nothing if HEAD is still $1. */
static const char SCRIPT[] =
    "head=$(git rev-parse -q --verify 'HEAD^{commit}') && [ \"$head\" != \"$1\" ] || exit 0\n"
    "printf '%-64s' \"$head\"\n"
    "printf '%s\\n' \"$head\" ${1:+\"^$1\"} | git pack-objects -q --revs --stdout\n";

static bool receive(int stream, char id[static LONGEST_ID + 1], int pack, Error *error) {
    char block[BLOCK_SIZE];
    uint64_t total = 0;
    if (recv(stream, id, LONGEST_ID, MSG_WAITALL) <= 0)
        return interrupt_check(error);
    id[strspn(id, "0123456789abcdef")] = '\0';
    for (ssize_t size; (size = read(stream, block, sizeof block)) != 0; total += (uint64_t)size)
        if (size < 0 || total > LARGEST_PACK || !fd_write(pack, block, (size_t)size))
            return total > LARGEST_PACK ? FAIL(error, "they are past the limit of 4 GiB")
                                        : FAIL_ERRNO(error, "cannot keep them in the cache");
    return true;
}

/* The agent's repository can make git do anything, so git runs there only in a cell. */
static bool fetch(const AgentGit *git, const Stage *stage, const Sandbox *sandbox,
                  char id[static LONGEST_ID + 1], int pack, Error *error) {
    SCOPED_POOL(local);
    __attribute__((cleanup(sandbox_release))) Ticket ticket = {-1, -1};
    const char *words[] = {"/bin/sh", "-c", SCRIPT, "git", git->head};
    Buf said = buf_new(local);
    Outcome outcome;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL_ERRNO(error, "cannot open a channel");
    SCOPED_FD int stream = ends[0];
    SCOPED_FD int far_end = ends[1];
    Job job = {.terms = {.kind = JOB_AGENT,
                         .streams = STREAMS_DATA,
                         .in_workspace = true,
                         .limits = stage->project->baseline.policy.builder.limits},
               .id = "",
               .command = {.items = words, .count = LENGTH(words)},
               .stream = far_end};
    job.terms.limits.timeout = PATIENCE_SECONDS;
    if (!sandbox_submit(sandbox, &job, &ticket, error))
        return false;
    fd_close(&far_end);
    if (!receive(stream, id, pack, error) || !sandbox_await(&ticket, error) ||
        !sandbox_read_output(&ticket, &said, error))
        return false;
    sandbox_collect(&ticket, &outcome);
    return outcome.result == RESULT_PASS ||
           FAIL(error, "%s", outcome.result == RESULT_ERROR ? outcome.detail.text : said.data);
}

static bool find_forbidden(Pool *pool, const AgentGit *git, const Contract *contract,
                           Commits *commits, Error *error) {
    Exit exit;
    if (!contract || !contract->limits_effects)
        return true;
    const char *words =
        *git->head
            ? pool_printf(
                  pool,
                  "diff-tree\t-r\t-z\t--name-only\t--no-renames\t--ignore-submodules=none\t%s\t%s",
                  git->head, commits->head)
            : pool_printf(pool, "ls-tree\t-r\t-z\t--name-only\t%s", commits->head);
    if (!plumbing_run(pool, git, words, NULL, &exit, error))
        return false;
    for (const char *path = exit.out.data; path < exit.out.data + exit.out.size;
         path += strlen(path) + 1)
        if (!contract_allows_write(contract, path))
            VEC_PUSH(pool, &commits->forbidden, path);
    return exit.status == 0 || FAIL(error, "git, in %s: %s", git->workspace, exit.err.data);
}

/* Not if the principal has moved the branch or left it meanwhile. */
static bool may_advance(const AgentGit *git, const Commits *commits, bool *may, Error *error) {
    SCOPED_POOL(local);
    const char *branch = NULL;
    const char *head = NULL;
    const char *base = "";
    if (!plumbing_ask(local, git, "symbolic-ref\t-q\tHEAD", &branch, error) ||
        !plumbing_ask(local, git, "rev-parse\t-q\t--verify\tHEAD^{commit}", &head, error) ||
        (*git->head &&
         !plumbing_ask(local, git,
                       pool_printf(local, "merge-base\t%s\t%s", git->head, commits->head), &base,
                       error)))
        return false;
    *may = commits->forbidden.count == 0 && same(*branch ? branch : "HEAD", git->branch) &&
           same(head, git->head) && same(base, git->head);
    return true;
}

bool commits_take(Pool *pool, const AgentGit *git, const Stage *stage, const Sandbox *sandbox,
                  const char *side_ref, Commits *commits, Error *error) {
    SCOPED_POOL(local);
    char id[LONGEST_ID + 1] = {0};
    const char *found = NULL;
    Draft *pack = NULL;
    bool may = false;
    *commits = (Commits){0};
    if (!draft_start(local, path_join(local, stage->plan.folder, "pack"), 0600, &pack, error) ||
        !fetch(git, stage, sandbox, id, pack->fd, error))
        return false;
    if (id[0] == '\0')
        return true;
    SCOPED_FD int readable = -1;
    if (!file_open(pack->temporary, &readable, error) ||
        !plumbing_tell(git, "index-pack\t--stdin\t--strict", &readable, error) ||
        !plumbing_ask(pool, git, pool_printf(local, "rev-parse\t-q\t--verify\t%s^{commit}", id),
                      &found, error))
        return false;
    if (!same(found, id))
        return FAIL(error, "its HEAD is no commit");
    commits->head = found;
    if (!find_forbidden(pool, git, stage->project->baseline.contract, commits, error) ||
        !may_advance(git, commits, &may, error))
        return false;
    commits->ref = pool_printf(pool, "%s", may ? git->branch : side_ref);
    return plumbing_tell(git,
                         pool_printf(local, "update-ref\t-m\twarrant build\t%s\t%s\t%s",
                                     commits->ref, found, may ? git->head : ""),
                         NULL, error) &&
           (!may || plumbing_tell(git, pool_printf(local, "read-tree\t--reset\t-i\t%s", found),
                                  NULL, error));
}
