#include "examiner/source/git.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "examiner/prepare/staging_folder.h"
#include "examiner/sandbox/copy.h"
#include "examiner/source/repository.h"

#include <ftw.h>
#include <inttypes.h>
#include <openssl/evp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    BLOCK_SIZE = 128 * 1024,
    LONGEST_LINE = 8192,
    OPEN_FOLDERS = 16,
    PATIENCE_SECONDS = 30,
    SHORTEST_ID = 7,
    SHA1_DIGITS = 40,
    SHA256_DIGITS = 64
};

/* Makes a repository of our own around the builder's objects and refs. Of the builder's
 * configuration it reads only how those are stored, and follows no include. A tag can pose as a
 * branch, so a name must be one ref's alone.
 *
 * A linked work tree has its own HEAD, reflog and some refs, in a reftable of its own where those
 * are used. So ours is a linked one too, and git decides which to look for where. */
static const char SCRIPT[] =
    "set -e; mkdir \"$TMPDIR/git\"; cd \"$TMPDIR/git\"\n"
    "refuse() { printf '%s\\n' \"$1\" >&2; exit 1; }\n"
    "for name in objects refs packed-refs reftable logs shallow; do ln -s \"$2/$name\" .; done\n"
    "for name in HEAD FETCH_HEAD ORIG_HEAD MERGE_HEAD; do\n"
    "    if [ -f \"$1/$name\" ]; then head -c 65536 \"$1/$name\" >\"$name\"; fi\n"
    "done\n"
    "printf '[core]\\nrepositoryformatversion=1\\nbare=true\\ncommitGraph=false\\n[extensions]\\n' "
    ">config\n"
    "if [ -f \"$2/config\" ]; then\n"
    "    (cd / && git config --file \"$2/config\" --no-includes --list) |\n"
    "        sed -nE 's/^extensions\\.(objectformat=sha256|refstorage=reftable)$/\\1/p' >>config\n"
    "fi\n"
    "if [ \"$1\" != \"$2\" ]; then\n"
    "    mkdir ../common; cp -P config objects packed-refs shallow ../common\n"
    "    for name in refs reftable logs; do mv $name ../common; ln -s \"$1/$name\" .; done\n"
    "    echo ../common >commondir\n"
    "fi\n"
    "export GIT_DIR=. GIT_NO_REPLACE_OBJECTS=1\n"
    "if [ -n \"$3\" ]; then ln -s \"$3\" incoming; export "
    "GIT_ALTERNATE_OBJECT_DIRECTORIES=incoming; fi\n"
    "for name in \"$6\" \"$7\"; do\n"
    "    [ -n \"$name\" ] || continue\n"
    "    case $(git rev-parse --verify --end-of-options \"$name\" 2>&1 >/dev/null) in *refname*)\n"
    "        refuse \"several refs go by $name; say which, as in refs/heads/NAME\"\n"
    "    esac\n"
    "done\n";

/* Git merges whatever it finds under an ID. So what it needs is first packed and indexed anew,
 * which gives a swapped object another ID. With several bases, it needs theirs too. History that is
 * cut off above the base could hide a better one. */
static const char MERGING[] =
    "cut='its history is too shallow; run git fetch --unshallow'\n"
    "bases=$(git merge-base --all $4 $5) || [ ! -s shallow ] || refuse \"$cut\"\n"
    "[ -n \"$bases\" ] || refuse 'they have no history in common'\n"
    "mkdir -p ../own/objects ../own/refs; grep -v refstorage config >../own/config\n"
    "echo 'ref: refs/heads/none' >../own/HEAD; if [ -f shallow ]; then cp shallow ../own; fi\n"
    "depth=; [ $(echo $bases | wc -w) != 1 ] || depth=--no-walk\n"
    "{ git rev-list $4 $5; git rev-list --objects --no-object-names $depth $4 $5 $bases; } |\n"
    "    git pack-objects -q --window=0 --stdout | (cd ../own; git index-pack --stdin >/dev/null)\n"
    "cd ../own; unset GIT_ALTERNATE_OBJECT_DIRECTORIES\n"
    "if [ -s shallow ]; then\n"
    "    base=$(git merge-base --all $4 $5); [ $(echo $base | wc -w) = 1 ] || refuse \"$cut\"\n"
    "    git rev-list $4 $5 ^$base >above\n"
    "    if cut -c1-${#4} shallow | grep -qiFf - above; then refuse \"$cut\"; fi\n"
    "fi\n"
    "git merge-tree --write-tree --name-only --no-messages $5 $4 >" GIT_MERGED " || {\n"
    "    [ $? != 1 ] || [ ! -s " GIT_MERGED " ] ||\n"
    "        refuse \"the merge has conflicts in $(sed -n 2,11p " GIT_MERGED " | paste -sd ' ')\"\n"
    "    exit 1\n"
    "}\n";

/* The git folders of submodules come after the eighth argument. */
static const char READING_MODULES[] =
    "shift 8; n=0; lenders=${GIT_ALTERNATE_OBJECT_DIRECTORIES-}\n"
    "for folder; do n=$((n + 1)); ln -s \"$folder/objects\" m$n; lenders=$lenders:m$n; done\n"
    "export GIT_ALTERNATE_OBJECT_DIRECTORIES=$lenders\n";

static const char READING_OBJECTS[] = "exec git cat-file --batch";

/* What a cell is to do in the repository that SCRIPT has made. */
typedef struct {
    const char *command;
    GitMerge merge;
    Submodules modules;
} GitTask;

struct Git {
    const char *workspace;
    bool is_merging; /* and so may be silent for long */
    JobHandle job_handle;
    int stream;
    Buf received;
    size_t used;
};

static void stop(void *thing) {
    Git *git = thing;
    fd_close(&git->stream);
    sandbox_release(&git->job_handle);
}

static int is_private(const char *path, const struct stat *status, int kind, struct FTW *place) {
    const mode_t needed = kind == FTW_D ? S_IROTH | S_IXOTH : S_IROTH;
    (void)path;
    (void)place;
    return kind == FTW_NS || (status->st_mode & needed) != needed;
}

/* Under root a cell is another user, who cannot read a private repository; it gets a copy. One
 * commit made under a strict umask is enough for that. */
static bool show(Pool *pool, Stage *stage, const char *folder, Error *error) {
    const char *source = folder;
    const char *pinned = NULL;
    if (!file_pin(pool, folder, &pinned, error))
        return false;
    if (stage->owner != UNPACK_OWN &&
        nftw(path_join(pool, pinned, "."), is_private, OPEN_FOLDERS, FTW_PHYS) != 0) {
        source = pool_printf(pool, "%s/copy-%zu", stage->plan.folder, stage->plan.mounts.count);
        if (!copy_tree(pinned, source, stage->owner, TREE_MOST_BYTES, error))
            return false;
    }
    VEC_PUSH(pool, &stage->plan.mounts, (SandboxMount){source, folder, ""});
    return true;
}

/* Where a push keeps its objects until a pre-receive hook has let it in. */
static const char *find_quarantine(Pool *pool, const Repository *repository) {
    const char *named = getenv("GIT_QUARANTINE_PATH");
    const char *real = NULL;
    Error none;
    return named && path_resolve(pool, named, &real, &none) && path_within(real, repository->common)
               ? real
               : "";
}

bool git_reads_as_id(const char *rev) {
    return strlen(rev) >= SHORTEST_ID && rev[strspn(rev, "0123456789abcdefABCDEF")] == '\0';
}

/* The revision, if several refs could go by it. One that reads as an ID is held to that. */
static const char *doubtful(const char *rev, GitMerge merge) {
    return !rev || merge.from || same(rev, "HEAD") || git_reads_as_id(rev) ? "" : rev;
}

static bool start(Pool *pool, const Project *project, Source source, GitTask task, Git **git,
                  Error *error) {
    const GitMerge merge = task.merge;
    const char *workspace = source.workspace;
    Repository repository;
    Stage *stage = POOL_NEW(pool, Stage);
    Sandbox *sandbox = NULL;
    int ends[2];
    if (!repository_find_around(pool, project, workspace, &repository, error) ||
        !stage_open(pool, project, source.is_bare, stage, error) ||
        !show(pool, stage, repository.common, error))
        return false;
    EACH (folder, task.modules.embedded)
        if (!show(pool, stage, *folder, error))
            return false;
    stage->plan.env = (Strings){0};
    if (!stage_start(stage, &sandbox, error))
        return false;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL_ERRNO(error, "cannot open a channel");
    SCOPED_FD int far_end = ends[1];
    Git *started = POOL_NEW(pool, Git);
    *started = (Git){workspace, merge.from != NULL, {-1, -1}, ends[0], buf_new(pool), 0};
    pool_defer(pool, stop, started);

    const char *words[] = {"sh",
                           "-c",
                           pool_printf(pool, "%s%s%s%s", SCRIPT, merge.from ? MERGING : "",
                                       task.modules.folders.count > 0 ? READING_MODULES : "",
                                       task.command),
                           "git",
                           repository.own,
                           repository.common,
                           find_quarantine(pool, &repository),
                           merge.from ? merge.from : "",
                           merge.from ? merge.into : "",
                           doubtful(source.rev, merge),
                           doubtful(source.into, merge),
                           source.rev ? source.rev : "HEAD"};
    Strings command = {0};
    for (size_t i = 0; i < LENGTH(words); i++)
        VEC_PUSH(pool, &command, words[i]);
    EACH (folder, task.modules.folders)
        VEC_PUSH(pool, &command, *folder);
    const char *variables[] = {"GIT_CONFIG_NOSYSTEM=1"};
    const Job job = {.terms = {.kind = JOB_TOOL,
                               .streams = STREAMS_DATA,
                               .limits = {.timeout = 3600,
                                          .memory = 4 * GIB,
                                          .processes = 64,
                                          .disk = 4 * GIB,
                                          .output = MIB}},
                     .id = "",
                     .command = command,
                     .env = {.items = variables, .count = LENGTH(variables)},
                     .stream = far_end};
    *git = started;
    return sandbox_submit(sandbox, &job, &started->job_handle, error);
}

bool git_start(Pool *pool, const Project *project, Source source, GitMerge merge, Git **git,
               Error *error) {
    return start(pool, project, source, (GitTask){.command = READING_OBJECTS, .merge = merge}, git,
                 error);
}

bool git_start_with(Pool *pool, const Project *project, Source source, const Submodules *modules,
                    Git **git, Error *error) {
    return start(pool, project, source, (GitTask){.command = READING_OBJECTS, .modules = *modules},
                 git, error);
}

/* Git has ended before its time; its last words say why. */
static bool ended(const Git *git, Error *error) {
    SCOPED_POOL(local);
    Outcome outcome;
    Buf words = buf_new(local);
    if (shutdown(git->stream, SHUT_RDWR) != 0 || !sandbox_await(&git->job_handle, error))
        return FAIL(error, "lost git, reading %s", git->workspace);
    sandbox_collect(&git->job_handle, &outcome);
    if (outcome.cause == CAUSE_SANDBOX) {
        *error = outcome.detail;
        return stage_no_sandbox(error);
    }
    if (!sandbox_read_output(&git->job_handle, &words, error))
        return false;
    const Strings lines = strings_split(local, words.data, '\n');
    return FAIL(error, "git cannot %s %s: %s", git->is_merging ? "merge in" : "read",
                git->workspace,
                lines.count > 0 ? lines.items[lines.count - 1] : outcome.detail.text);
}

bool git_ask(Git *git, const char *name, Error *error) {
    SCOPED_POOL(local);
    const char *line = pool_printf(local, "%s\n", name);
    return fd_write(git->stream, line, strlen(line)) || ended(git, error);
}

/* A FIFO in the place of an object would keep git waiting for ever. */
static bool receive_more(Git *git, Error *error) {
    Buf *received = &git->received;
    const uint64_t deadline = clock_ticks() + PATIENCE_SECONDS * UINT64_C(1000);
    struct pollfd event = {git->stream, POLLIN, 0};
    while (poll(&event, 1, 100) <= 0) {
        if (!interrupt_check(error))
            return false;
        if (clock_ticks() > deadline && !git->is_merging)
            return FAIL(error, "git has read nothing of %s for %d seconds", git->workspace,
                        PATIENCE_SECONDS);
    }
    const size_t kept = received->size - git->used;
    memmove(received->data, received->data + git->used, kept);
    buf_set_size(received, kept);
    git->used = 0;
    const ssize_t size = read(git->stream, buf_reserve(received, BLOCK_SIZE), BLOCK_SIZE);
    buf_set_size(received, kept + (size > 0 ? (size_t)size : 0));
    return size > 0 || ended(git, error);
}

static bool receive_line(Pool *pool, Git *git, const char **line, Error *error) {
    for (;;) {
        const char *start = git->received.data + git->used;
        const size_t size = git->received.size - git->used;
        const char *end = memchr(start, '\n', size);
        if (end) {
            *line = pool_copy(pool, start, (size_t)(end - start));
            git->used += (size_t)(end - start) + 1;
            return true;
        }
        if (size > LONGEST_LINE)
            return FAIL(error, "git gave a malformed answer about %s", git->workspace);
        if (!receive_more(git, error))
            return false;
    }
}

bool git_run(Pool *pool, const Project *project, Source source, const char *command,
             const char **line, Error *error) {
    SCOPED_POOL(local);
    Git *git = NULL;
    if (!start(local, project, source, (GitTask){.command = command}, &git, error))
        return false;
    return receive_line(pool, git, line, error);
}

bool git_run_lines(Pool *pool, const Project *project, Source source, const char *command,
                   const Buf *input, Strings *lines, Error *error) {
    return git_run_lines_with(pool, project, source, &(Submodules){0}, command, input, lines,
                              error);
}

bool git_run_lines_with(Pool *pool, const Project *project, Source source,
                        const Submodules *modules, const char *command, const Buf *input,
                        Strings *lines, Error *error) {
    SCOPED_POOL(local);
    const GitTask task = {.command = command, .modules = *modules};
    Git *git = NULL;
    if (!start(local, project, source, task, &git, error))
        return false;
    if (input && !fd_write(git->stream, input->data, input->size))
        return ended(git, error);
    for (const char *line = NULL; receive_line(pool, git, &line, error);) {
        if (*line == '\0')
            return true;
        VEC_PUSH(pool, lines, line);
    }
    return false;
}

bool git_receive(Pool *pool, Git *git, const char *name, GitObject *object, Error *error) {
    const char *line = NULL;
    const char *rest = "";
    if (!receive_line(pool, git, &line, error))
        return false;
    const Strings words = strings_split(pool, line, ' ');
    const size_t digits = strspn(line, "0123456789abcdef");
    if (words.count != 3 || (digits != SHA1_DIGITS && digits != SHA256_DIGITS) ||
        line[digits] != ' ' || !text_number(words.items[2], UINT64_MAX, &object->size, &rest)) {
        error_set(error, "%s: git says that %s is %s", git->workspace, name,
                  words.count > 0 ? words.items[words.count - 1] : "missing");
        return FAIL_ADVISING(
            error,
            "Check its spelling. Nothing is fetched for a partial clone, and objects that are "
            "borrowed from another repository are read only if sandbox.mounts names it.");
    }
    object->id = words.items[0];
    object->type = words.items[1];
    return true;
}

static void free_context(void *context) {
    EVP_MD_CTX_free(context);
}

bool git_read(Git *git, const GitObject *object, Sink sink, Error *error) {
    SCOPED_POOL(local);
    EVP_MD_CTX *hash = EVP_MD_CTX_new();
    const char *header = pool_printf(local, "%s %" PRIu64, object->type, object->size);
    const char *end = NULL;
    pool_defer(local, free_context, hash);
    bool hashed =
        hash &&
        EVP_DigestInit_ex2(hash, strlen(object->id) == SHA1_DIGITS ? EVP_sha1() : EVP_sha256(),
                           NULL) == 1 &&
        EVP_DigestUpdate(hash, header, strlen(header) + 1) == 1;
    for (uint64_t left = object->size; hashed && left > 0;) {
        if (git->used == git->received.size && !receive_more(git, error))
            return false;
        const char *bytes = git->received.data + git->used;
        const size_t held = git->received.size - git->used;
        const size_t size = held < left ? held : left;
        hashed = EVP_DigestUpdate(hash, bytes, size) == 1;
        if (!sink.write(sink.context, bytes, size, error))
            return false;
        git->used += size;
        left -= size;
    }
    unsigned char raw[EVP_MAX_MD_SIZE];
    unsigned size = 0;
    if (!hashed || EVP_DigestFinal_ex(hash, raw, &size) != 1)
        return FAIL(error, "OpenSSL cannot hash git's objects");
    if (!same(digest_spell(local, raw, size), object->id))
        return FAIL(error, "%s: the object %s was altered: it does not hash to its ID",
                    git->workspace, object->id);
    return receive_line(local, git, &end, error);
}
