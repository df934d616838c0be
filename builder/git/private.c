#include "builder/git/private.h"

#include "base/path.h"
#include "builder/git/hooks.h"
#include "examiner/sandbox/layout.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define CELL_GIT CELL_OWN "/git"
#define CELL_OBJECTS CELL_OWN "/objects"

PRINTF_LIKE(4, 5)
static bool put_text(Unpacker *unpacker, const char *path, Error *error, const char *format, ...) {
    SCOPED_POOL(local);
    Buf text = buf_new(local);
    va_list arguments;
    va_start(arguments, format);
    buf_vprintf(&text, format, arguments);
    va_end(arguments);
    return unpack_file(unpacker, path, FILE_PLAIN, &text, error);
}

static bool copy_file(Unpacker *unpacker, const char *folder, const char *path, Error *error) {
    SCOPED_POOL(local);
    SCOPED_FD int top = open(folder, O_PATH | O_CLOEXEC);
    SCOPED_FD int fd = fd_open_beneath(top, path, O_RDONLY | O_NONBLOCK);
    Buf content = buf_new(local);
    return fd < 0 ||
           ((fd_read(fd, GIB, &content) || FAIL_ERRNO(error, "cannot read %s/%s", folder, path)) &&
            unpack_file(unpacker, path, FILE_PLAIN, &content, error));
}

/* Nothing of the real settings is in it: they may hold credentials. */
static bool make_repository(const Stage *stage, const AgentGit *git, const char *author,
                            Error *error) {
    SCOPED_POOL(local);
    Unpacker *files = NULL;
    const char *format = NULL;
    const char *refs = NULL;
    const char *shared_index = NULL;
    const bool is_detached = same(git->branch, "HEAD");
    return plumbing_ask(local, git, "rev-parse\t--show-object-format", &format, error) &&
           plumbing_ask(local, git, "rev-parse\t--shared-index-path", &shared_index, error) &&
           plumbing_ask(local, git,
                        "for-each-ref\t--format=%(objectname) "
                        "%(refname)\trefs/heads\trefs/tags\trefs/remotes",
                        &refs, error) &&
           unpack_start(local, path_join(local, stage->plan.folder, "git"), stage->owner, 0755,
                        &files, error) &&
           put_text(files, "HEAD", error, "%s%s\n",
                    is_detached ? "" : "ref: ", is_detached ? git->head : git->branch) &&
           put_text(files, "packed-refs", error, "%s%s", refs, *refs ? "\n" : "") &&
           put_text(files, "refs/.keep", error, "%s", "") &&
           put_text(files, "objects/info/alternates", error, CELL_OBJECTS "\n") &&
           put_text(files, "config", error,
                    "[core]\nrepositoryformatversion = 1\n[extensions]\nobjectformat = "
                    "%s\n[gc]\nauto = 0\n"
                    "[user]\nname = %s\nemail = %s@warrant.invalid\n",
                    format, author, author) &&
           copy_file(files, git->real.own, "index", error) &&
           (!*shared_index || copy_file(files, git->real.own, path_name(shared_index), error)) &&
           copy_file(files, git->real.common, "shallow", error) &&
           copy_file(files, git->real.common, "info/exclude", error);
}

static bool add_mounts(Stage *stage, const AgentGit *git, Error *error) {
    Pool *pool = stage->pool;
    const char *dot_git = path_join(pool, git->workspace, ".git");
    const char *pointer = path_join(pool, stage->plan.folder, "gitfile");
    const bool is_folder = same(git->real.own, dot_git);
    const char text[] = "gitdir: " CELL_GIT "\n";
    VEC_PUSH(pool, &stage->plan.live,
             (LiveMount){{path_join(pool, git->real.common, "objects"), CELL_OBJECTS, ""}, false});
    VEC_PUSH(pool, &stage->plan.live,
             (LiveMount){
                 {path_join(pool, stage->plan.folder, "git"), is_folder ? dot_git : CELL_GIT, ""},
                 true});
    if (is_folder)
        return true;
    VEC_PUSH(pool, &stage->plan.live, (LiveMount){{pointer, dot_git, ""}, false});
    return file_create(pointer, text, strlen(text), 0644, error) &&
           (stage->owner == UNPACK_OWN || chown(pointer, stage->owner, stage->owner) == 0 ||
            FAIL_ERRNO(error, "cannot hand over %s", pointer));
}

bool private_git_prepare(Stage *stage, const char *workspace, const char *author, bool is_withheld,
                         const AgentGit **prepared, Error *error) {
    Pool *pool = stage->pool;
    AgentGit *git = POOL_NEW(pool, AgentGit);
    *git = (AgentGit){.workspace = workspace};
    *prepared = NULL;
    if (!file_exists(path_join(pool, workspace, ".git")))
        return true;
    if (!repository_find(pool, stage->project, workspace, &git->real, error) ||
        !hooks_freeze(stage, git, error))
        return false;
    EACH (folder, stage->project->agent_folders)
        if (path_within(git->real.common, folder->place.real) ||
            path_within(folder->place.real, git->real.common))
            return FAIL(error, "builder.writable: %s overlaps the git repository",
                        folder->place.named);
    if (is_withheld) {
        VEC_PUSH(pool, &stage->plan.showings, pool_printf(pool, "%c.git", SHOW_COVERED));
        return true;
    }
    if (!plumbing_ask(pool, git, "symbolic-ref\t-q\tHEAD", &git->branch, error) ||
        !plumbing_ask(pool, git, "rev-parse\t-q\t--verify\tHEAD^{commit}", &git->head, error))
        return false;
    git->branch = *git->branch ? git->branch : "HEAD";
    *prepared = git;
    return make_repository(stage, git, author, error) && add_mounts(stage, git, error);
}
