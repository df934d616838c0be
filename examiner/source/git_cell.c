#include "examiner/source/git_cell.h"

#include "base/path.h"
#include "examiner/prepare/staging_folder.h"
#include "examiner/sandbox/copy.h"
#include "examiner/source/repository.h"

#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

enum { OPEN_FOLDERS = 16, SHORTEST_ID = 7 };

/* The scripts below get these arguments:
 *
 *   $1      the git folder that holds HEAD
 *   $2      the git folder that holds objects and refs; it differs from $1 in a linked work tree
 *   $3      the folder in which a push quarantines its objects, or ""
 *   $4, $5  the commit to merge and the commit to merge it into, or ""
 *   $6, $7  revisions that must not be ambiguous, or ""
 *   $8      the revision, or HEAD
 *   $9...   the git folders of submodules */

/* Makes a repository of our own around the builder's objects and refs. From the builder's
 * configuration it takes only the storage formats, and it follows no include. An ambiguous revision
 * is refused, since a tag could pose as a branch of the same name.
 *
 * A linked work tree has its own HEAD, reflog and some refs, and its own reftable if reftables are
 * used. In that case we make our repository a linked one too, and let git decide where to look. */
static const char MAKE_REPOSITORY[] =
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

/* Git merges whatever it finds under an ID, without checking the hash. So we first pack the objects
 * that the merge needs and index them anew, which gives a swapped object a different ID. If there
 * are several merge bases, the merge needs the trees of older commits too. A shallow history that
 * is cut off above the merge base is refused, since the missing part could hide a better base. */
static const char MERGE[] =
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

/* Lends the objects of the submodules to our repository. */
static const char BORROW_SUBMODULES[] =
    "shift 8; n=0; lenders=${GIT_ALTERNATE_OBJECT_DIRECTORIES-}\n"
    "for folder; do n=$((n + 1)); ln -s \"$folder/objects\" m$n; lenders=$lenders:m$n; done\n"
    "export GIT_ALTERNATE_OBJECT_DIRECTORIES=$lenders\n";

static void stop_cell(void *opaque) {
    GitCell *cell = opaque;
    fd_close(&cell->stream);
    sandbox_release(&cell->job_handle);
}

/* A callback for nftw, which stops at the first path for which this is not zero. */
static int is_unreadable_by_others(const char *path, const struct stat *status, int kind,
                                   struct FTW *place) {
    const mode_t needed = kind == FTW_D ? S_IROTH | S_IXOTH : S_IROTH;
    (void)path;
    (void)place;
    return kind == FTW_NS || (status->st_mode & needed) != needed;
}

/* Under root, cells run as another user, who cannot read a private repository. Such a repository is
 * copied for the cell. A single commit made under a strict umask is enough to cause that. */
static bool mount_git_folder(Pool *pool, Stage *stage, const char *folder, Error *error) {
    const char *pinned = NULL;
    if (!file_pin(pool, folder, &pinned, error))
        return false;

    const char *source = folder;
    const bool needs_copy =
        stage->owner != UNPACK_OWN &&
        nftw(path_join(pool, pinned, "."), is_unreadable_by_others, OPEN_FOLDERS, FTW_PHYS) != 0;
    if (needs_copy) {
        source = pool_printf(pool, "%s/copy-%zu", stage->plan.folder, stage->plan.mounts.count);
        if (!copy_tree(pinned, source, stage->owner, TREE_MOST_BYTES, error))
            return false;
    }
    VEC_PUSH(pool, &stage->plan.mounts,
             (SandboxMount){.source = source, .target = folder, .in_home = ""});
    return true;
}

/* The folder in which a push keeps its objects until the pre-receive hook has accepted them, or "".
 */
static const char *find_quarantine(Pool *pool, const Repository *repository) {
    const char *named = getenv("GIT_QUARANTINE_PATH");
    const char *real = NULL;
    Error none;
    if (!named || !path_resolve(pool, named, &real, &none))
        return "";
    return path_within(real, repository->common) ? real : "";
}

bool git_reads_as_id(const char *rev) {
    return strlen(rev) >= SHORTEST_ID && rev[strspn(rev, "0123456789abcdefABCDEF")] == '\0';
}

/* The revision if several refs could have that name, and otherwise "". A revision that is spelt
 * like an ID needs no such check, because commit.c requires that it resolves to that ID. */
static const char *if_maybe_ambiguous(const char *rev, GitMerge merge) {
    if (!rev || merge.from)
        return "";
    if (same(rev, "HEAD") || git_reads_as_id(rev))
        return "";
    return rev;
}

static Strings task_command(Pool *pool, const Repository *repository, Source source, GitTask task) {
    const GitMerge merge = task.merge;
    Buf script = buf_new(pool);
    buf_puts(&script, MAKE_REPOSITORY);
    if (merge.from)
        buf_puts(&script, MERGE);
    if (task.modules.folders.count > 0)
        buf_puts(&script, BORROW_SUBMODULES);
    buf_puts(&script, task.command);

    const char *words[] = {"sh",
                           "-c",
                           script.data,
                           "git",
                           repository->own,
                           repository->common,
                           find_quarantine(pool, repository),
                           merge.from ? merge.from : "",
                           merge.from ? merge.into : "",
                           if_maybe_ambiguous(source.rev, merge),
                           if_maybe_ambiguous(source.into, merge),
                           source.rev ? source.rev : "HEAD"};
    Strings command = {0};
    for (size_t i = 0; i < LENGTH(words); i++)
        VEC_PUSH(pool, &command, words[i]);
    EACH (folder, task.modules.folders)
        VEC_PUSH(pool, &command, *folder);
    return command;
}

bool git_cell_start(Pool *pool, const Project *project, Source source, GitTask task, GitCell **cell,
                    Error *error) {
    Repository repository;
    if (!repository_find_around(pool, project, source.workspace, &repository, error))
        return false;

    Stage *stage = POOL_NEW(pool, Stage);
    if (!stage_open(pool, project, source.is_bare, stage, error))
        return false;
    if (!mount_git_folder(pool, stage, repository.common, error))
        return false;

    EACH (folder, task.modules.embedded)
        if (!mount_git_folder(pool, stage, *folder, error))
            return false;
    /* The policy's variables are for checks, not for this git. */
    stage->plan.env = (Strings){0};
    Sandbox *sandbox = NULL;
    if (!stage_start(stage, &sandbox, error))
        return false;

    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return FAIL_ERRNO(error, "cannot open a channel");
    SCOPED_FD int far_end = ends[1];
    GitCell *started = POOL_NEW(pool, GitCell);
    *started = (GitCell){.job_handle = {-1, -1}, .stream = ends[0]};
    pool_defer(pool, stop_cell, started);

    const char *variables[] = {"GIT_CONFIG_NOSYSTEM=1"};
    const Job job = {.settings = {.kind = JOB_TOOL,
                                  .streams = STREAMS_DATA,
                                  .limits = {.timeout = 3600,
                                             .memory = 4 * GIB,
                                             .processes = 64,
                                             .disk = 4 * GIB,
                                             .output = MIB}},
                     .id = "",
                     .command = task_command(pool, &repository, source, task),
                     .env = {.items = variables, .count = LENGTH(variables)},
                     .stream = far_end};
    *cell = started;
    return sandbox_submit(sandbox, &job, &started->job_handle, error);
}
