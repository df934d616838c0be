#include "builder/git/private_repo.h"

#include "base/path.h"
#include "builder/git/settings.h"
#include "examiner/sandbox/paths.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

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

/* A file that is not there adds nothing. */
static bool add_file(const char *folder, const char *path, Buf *content, Error *error) {
    SCOPED_FD int top = open(folder, O_PATH | O_CLOEXEC);
    SCOPED_FD int fd = fd_open_beneath(top, path, O_RDONLY | O_NONBLOCK);
    return fd < 0 || fd_read(fd, GIB, content) ||
           FAIL_ERRNO(error, "cannot read %s/%s", folder, path);
}

static bool copy_file(Unpacker *files, const char *folder, const char *path, Error *error) {
    SCOPED_POOL(local);
    Buf content = buf_new(local);
    return add_file(folder, path, &content, error) &&
           (content.size == 0 || unpack_file(files, path, FILE_PLAIN, &content, error));
}

static bool put_settings(Unpacker *files, const Stage *stage, const AgentGit *git,
                         const char *author, Error *error) {
    SCOPED_POOL(local);
    Buf config = buf_new(local);
    Buf ignored = buf_new(local);
    const char *format = NULL;
    if (!plumbing_ask(local, git, "rev-parse --show-object-format", &format, error))
        return false;
    buf_puts(&config, "[core]\nrepositoryformatversion = 1\n[gc]\nauto = 0\n");
    buf_printf(&config, "[extensions]\nobjectformat = %s\n", format);
    if (author)
        buf_printf(&config, "[user]\nname = %s\nemail = %s@warrant.invalid\n", author, author);
    return settings_add_content(git, &config, error) &&
           unpack_file(files, "config", FILE_PLAIN, &config, error) &&
           settings_add_ignored(stage, git, &ignored, error) &&
           add_file(git->real.common, "info/exclude", &ignored, error) &&
           unpack_file(files, "info/exclude", FILE_PLAIN, &ignored, error) &&
           copy_file(files, git->real.common, "info/attributes", error) &&
           copy_file(files, git->real.own, "info/sparse-checkout", error);
}

static bool put_state(Unpacker *files, const AgentGit *git, Error *error) {
    SCOPED_POOL(local);
    const Strings refs =
        strings_split(local, pool_printf(local, "%s\n%s", git->head, git->refs), '\n');
    const bool is_detached = same(git->branch, "HEAD");
    const char *shared_index = NULL;
    Buf ids = buf_new(local);
    EACH (ref, refs)
        buf_printf(&ids, "%.*s\n", (int)strcspn(*ref, " "), *ref);
    return put_text(files, "HEAD", error, "%s%s\n",
                    is_detached ? "" : "ref: ", is_detached ? git->head : git->branch) &&
           put_text(files, "packed-refs", error, "%s%s", git->refs, *git->refs ? "\n" : "") &&
           put_text(files, "refs/.keep", error, "%s", "") &&
           unpack_file(files, PRIVATE_START, FILE_PLAIN, &ids, error) &&
           copy_file(files, git->real.own, "index", error) &&
           plumbing_ask(local, git, "rev-parse --shared-index-path", &shared_index, error) &&
           (!*shared_index || copy_file(files, git->real.own, path_name(shared_index), error)) &&
           copy_file(files, git->real.common, "shallow", error);
}

/* A `.git` that is a file can be covered only by a file. */
static bool add_mounts(Stage *stage, const AgentGit *git, bool is_writable, Error *error) {
    Pool *pool = stage->pool;
    const char *dot_git = path_join(pool, git->work_tree, ".git");
    const bool is_folder = same(git->real.own, dot_git);
    const char *folder = git->stand_in.source;
    const char *place = is_folder ? dot_git : git->stand_in.target;
    const char *pointer = pool_printf(pool, "%s.file", folder);
    const char *text = pool_printf(pool, "gitdir: %s\n", place);
    VEC_PUSH(pool, &stage->plan.live, (LiveMount){git->objects, false});
    VEC_PUSH(pool, &stage->plan.live, (LiveMount){{folder, place, ""}, is_writable});
    if (is_folder)
        return true;
    VEC_PUSH(pool, &stage->plan.live, (LiveMount){{pointer, dot_git, ""}, false});
    return file_create(pointer, text, strlen(text), 0644, error) &&
           (stage->owner == UNPACK_OWN || chown(pointer, stage->owner, stage->owner) == 0 ||
            FAIL_ERRNO(error, "cannot hand over %s", pointer));
}

/* The lender could be any repository, the control side's too. */
static bool check_not_borrowing(const AgentGit *git, Error *error) {
    SCOPED_POOL(local);
    const char *list = path_join(local, git->objects.source, "info/alternates");
    struct stat status;
    if (stat(list, &status) != 0 || status.st_size == 0)
        return true;
    error_set(error, "%s borrows objects from another repository, which an agent is not shown",
              git->work_tree);
    return FAIL_ADVISING(error, "Run `git repack -a -d` there, then remove %s.", list);
}

bool private_git_prepare(Stage *stage, AgentGit *git, const char *author, Error *error) {
    SCOPED_POOL(local);
    Pool *pool = stage->pool;
    const char *suffix = author ? "" : pool_printf(local, "-%zu", stage->plan.live.count);
    const char *listing =
        "for-each-ref --format=%(objectname)%20%(refname) refs/heads refs/tags refs/remotes";
    Unpacker *files = NULL;
    git->stand_in = (SandboxMount){pool_printf(pool, "%s/git%s", stage->plan.folder, suffix),
                                   pool_printf(pool, CELL_OWN "/git%s", suffix), ""};
    git->objects = (SandboxMount){path_join(pool, git->real.common, "objects"),
                                  pool_printf(pool, CELL_OWN "/objects%s", suffix), ""};
    return check_not_borrowing(git, error) && plumbing_read_head(pool, git, error) &&
           plumbing_ask(pool, git, listing, &git->refs, error) &&
           unpack_start(local, git->stand_in.source, stage->owner, 0755, &files, error) &&
           put_text(files, "objects/info/alternates", error, "%s\n", git->objects.target) &&
           put_settings(files, stage, git, author, error) && put_state(files, git, error) &&
           add_mounts(stage, git, author != NULL, error);
}
